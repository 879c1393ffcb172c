// Reads one input spike (0 or 1) per line, and prints the voltage and output spike of the NIR paper's LIF
// neuron.
#include <iostream>
#include <string_view>

#include "tests/emulator/circuits.hpp"

int main(int argc, char** argv) {
    using namespace sspmap;
    tests::Circuit circuit({0});
    circuit.connect(0, circuit.add({{.current_decay = 4095, .voltage_decay = 163}, 25}), {{10}});
    const bool reference = argc > 1 && std::string_view(argv[1]) == "reference";
    const auto chip = reference ? emulator::loihi::make_reference(circuit.image())
                                : emulator::loihi::make_emulator(circuit.image());
    for (double input = 0; std::cin >> input;) {
        const std::size_t spikes = tests::step_once(*chip, {input}).size();
        std::cout << chip->state_of(0).voltage << ' ' << spikes << '\n';
    }
}
