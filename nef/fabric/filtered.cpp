#include "nef/fabric/filtered.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sspmap::nef {
namespace {

/// Evens out bursts, which a neuron that fires once a step would clip.
constexpr double bank_pole = 2.0 / 3;

/// Past this share of its levels, an accumulator's slower neurons fall silent.
constexpr double linear_share = 0.93;

/// On and off neurons that share an input. They rest at half their top rate, since a neuron that fell silent
/// would lose its part of a spike. Unequal gains keep them from firing in step.
Design pair_design(int levels, double pole, double input_gain, double input_bound) {
    Design design{.model = FilteredNeuron{.pole = pole, .input_bound = input_bound},
                  .neurons = 2 * static_cast<std::size_t>(levels),
                  .inputs = 1,
                  .outputs = 1};
    for (const double sign : {1.0, -1.0}) {
        for (int level = 0; level < levels; ++level) {
            const double worth = 1 + 0.41 * level / levels;
            design.encoders.push_back(sign * input_gain / (2 * levels * worth));
            // At exactly a half, a small held value would come out as a beat too slow for any window.
            design.biases.push_back(pole == 1 ? 0.44 + 0.03 * std::fmod(0.618 * level, 1) : 0.5);
            design.decoders.push_back(sign * worth);
        }
    }
    return design;
}

} // namespace

/// Each neuron adds its own noise, and its spikes are worth about 1.2. Near half its top rate that noise
/// comes in slow beats, of which a window passes about twice as much.
double FilteredFabric::bank_spike_power(int levels, int layers) const {
    return 5.0 * levels * layers;
}

double FilteredFabric::bank_lag_steps() const {
    return bank_pole / (1 - bank_pole);
}

Fabric::ProductStyle FilteredFabric::style_of(const unit::Product& product) const {
    return product.from_host ? ProductStyle{1, 0} : ProductStyle{product.pulsed ? 4.0 : 12.0, 1};
}

Fabric::Block FilteredFabric::filtered_bank(int levels, const std::string& role, double pole) {
    const bool accumulates = pole == 1;
    const EnsembleId ensemble = wiring_.add(wiring_.design(role, {1.0 * levels, pole}, [&] {
        return pair_design(levels, pole, accumulates ? 1 : 1 - pole, (accumulates ? 2 : 32) * levels);
    }));
    return {{wiring_.output(ensemble)}, [=, this](std::vector<Signal> inputs) {
                wiring_.feed(ensemble, {for_neurons(std::move(inputs[0]), 0, levels)},
                             accumulates ? 0 : bank_lag_steps(), accumulates ? 0 : 16);
            }};
}

Fabric::Block FilteredFabric::bank(int levels, const std::string& role) {
    return filtered_bank(levels, role, bank_pole);
}

Fabric::Block FilteredFabric::rails() {
    const EnsembleId ensemble = wiring_.add(wiring_.design("matrix column", {}, [] {
        Design design = pair_design(1, bank_pole, 1 - bank_pole, 32);
        design.outputs = 2;
        design.decoders = {1, 0, 0, 1};
        return design;
    }));
    return {{wiring_.output(ensemble, 0), wiring_.output(ensemble, 1)},
            [=, this](std::vector<Signal> inputs) {
                wiring_.feed(ensemble, {for_neurons(std::move(inputs[0]), 0, 1)}, bank_lag_steps(), 16);
            }};
}

Fabric::Block FilteredFabric::sluice(int levels) {
    const EnsembleId ensemble = wiring_.add(wiring_.design("gate", {1.0 * levels}, [&] {
        constexpr double inhibition = 4;
        Design design = pair_design(levels, 0, 1, 2 * levels);
        const std::vector<double> on_spikes = std::exchange(design.encoders, {});
        for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
            design.encoders.insert(design.encoders.end(), {on_spikes[neuron], inhibition});
            design.biases[neuron] -= inhibition;
        }
        design.inputs = 2;
        return design;
    }));
    return {{wiring_.output(ensemble)},
            [=, this](std::vector<Signal> inputs) { wiring_.feed(ensemble, std::move(inputs)); }};
}

Grades FilteredFabric::list_grades(const unit::Memory& /*memory*/) {
    Grades grades;
    for (const int levels : {1, 2, 4, 8, 16}) {
        grades.push_back({.cost = 8.0 + 2 * levels,
                          .error = {.rounding = weight_variance(),
                                    .spike_power = bank_spike_power(levels, 1) / std::pow(fill * levels, 2)},
                          .levels = levels});
    }
    return grades;
}

Fabric::Block FilteredFabric::place(const unit::Memory& memory, const Grade& grade) {
    const double spikes = fill * grade.levels;
    const Block total = filtered_bank(grade.levels, "memory", 1);
    return {{1 / spikes * total.outputs[0]}, [=, this](std::vector<Signal> inputs) {
                total.connect({spikes / (memory.capacity * hold_steps()) * inputs[0]});
                wiring_.pin(total.outputs[0],
                            {.settle_steps = wiring_.pace(total.outputs[0]).depth + 2, .aligned = false});
            }};
}

int FilteredFabric::gate_levels(const unit::Flow& flow, int levels) const {
    return static_cast<int>(
        std::clamp(std::ceil(200 * per_step(flow, flow.speed)), 1.0, std::ceil(levels / 2.0)));
}

Grades FilteredFabric::list_grades(const unit::Flow& flow) {
    Grades grades;
    for (const int levels : {1, 2, 4, 8, 16, 24, 48}) {
        const int gate = gate_levels(flow, levels);
        // When the gate shuts, the state keeps the noise that the loop and the gate had just put into it.
        const double kept =
            bank_spike_power(gate, 2) * std::pow(per_step(flow, flow.speed) / (fill * gate), 2) +
            bank_spike_power(levels, 1) * std::pow(per_step(flow, flow.stiffness) / levels, 2);
        grades.push_back({.cost = 2.0 * (2 * levels + 4 * gate),
                          .error = {.rounding = weight_variance() + kept / 12,
                                    .spike_power = bank_spike_power(levels, 1) *
                                                   std::pow(flow.reach / (linear_share * levels), 2)},
                          .levels = levels});
    }
    return within_count(std::move(grades), flow.neurons);
}

Fabric::Block FilteredFabric::place(const unit::Flow& flow, const Grade& grade) {
    const int levels = gate_levels(flow, grade.levels);
    const double gate_spikes = fill * levels;
    const double spikes = linear_share * grade.levels / flow.reach;
    const Block gate = gated_bank(levels);
    const Block total = filtered_bank(grade.levels, "integrator", 1);
    const Signal derivative = 1 / gate_spikes * gate.outputs[0];
    // Three connections and the gate's filter delay it, and a running sum is half a step ahead of an
    // integral.
    return {flow_outputs(flow, 1 / spikes * total.outputs[0], derivative, 2.5 + bank_lag_steps()),
            [=, this](std::vector<Signal> inputs) {
                gate.connect({gate_spikes * inputs[0], inputs[1]});
                total.connect({spikes * (per_step(flow, flow.speed) * derivative +
                                         flow.start / start_steps * inputs[2])});
            }};
}

} // namespace sspmap::nef
