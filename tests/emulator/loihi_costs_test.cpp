#include <doctest/doctest.h>

#include "tests/emulator/circuits.hpp"
#include "tests/support/random_image.hpp"

namespace sspmap::tests {
namespace {

using emulator::LinkUsage;
using emulator::Usage;
using emulator::loihi::LoihiChip;

constexpr Circuit::Cell always_spiking{.threshold = 1, .bias_mantissa = 100};

bool is_ns(double seconds, double expected_ns) {
    return seconds * 1e9 == doctest::Approx(expected_ns).epsilon(1e-9);
}

bool is_pj(double joules, double expected_pj) {
    return joules * 1e12 == doctest::Approx(expected_pj).epsilon(1e-9);
}

/// One neuron that spikes at every step, into 100 synapses on another core.
backends::loihi::Image one_message(backends::loihi::CorePlace from, backends::loihi::CorePlace to) {
    Circuit circuit;
    circuit.add_core(from);
    const auto sender = circuit.add(always_spiking);
    circuit.add_core(to);
    for (int neuron = 0; neuron < 10; ++neuron) {
        circuit.add({.owner = 1});
    }
    for (int run = 0; run < 10; ++run) {
        circuit.connect(sender, sender + 1, {std::vector<std::int8_t>(10)});
    }
    return circuit.image();
}

Usage usage_after(const backends::loihi::Image& image, int steps, const emulator::Options& options = {}) {
    const auto chip = emulator::loihi::make_emulator(image, options);
    Random random(0);
    for (int done = 0; done < steps; done += 50) {
        chip->advance(random_levels(random, image), std::min(50, steps - done), {});
    }
    return chip->usage();
}

TEST_CASE("one message costs what the table of costs says") {
    on_both_emulators(one_message({0, 1, 0}, {0, 8, 3}), [](LoihiChip& chip) {
        chip.advance({}, 10, {});
        const Usage usage = chip.usage();
        const double sending_ns = 9.7 + 30 + 5.1;
        const double receiving_ns = 16 + 100 * 3.8;
        CHECK(is_ns(usage.uncongested_seconds, 10 * (receiving_ns + 1000)));
        CHECK(is_ns(usage.congested_seconds, 10 * (sending_ns + 2 * 4.1 + 6.5 + receiving_ns + 1000)));
        CHECK(usage.chip_seconds == usage.congested_seconds);
        CHECK(is_ns(usage.core_busy_seconds[0], 10 * sending_ns));
        CHECK(is_ns(usage.core_busy_seconds[1], 10 * receiving_ns));
        CHECK(is_ns(usage.owners[1].busy_seconds, 10 * (receiving_ns + 10 * 9.7)));
        CHECK(is_pj(usage.owners[0].energy_joules, 10 * (72.8 + 69.3 + 111 + 2 * 3.0 + 4.2)));
        CHECK(is_pj(usage.owners[1].energy_joules, 10 * (10 * 72.8 + 100 * 35.5)));
        CHECK(is_pj(usage.static_energy_joules, 3.34 / 32 * usage.chip_seconds * 1e12));
        CHECK(is_pj(usage.energy_joules - usage.static_energy_joules, 10 * (263.3 + 4278)));
        CHECK(usage.links == std::vector<LinkUsage>{{0, 1, 1, 1, 10}, {1, 1, 2, 1, 10}, {2, 1, 2, 0, 10}});
        CHECK(usage.owners[0].spikes == 10);
        CHECK(usage.owners[1].synaptic_events == 1000);
        CHECK_FALSE(usage.estimated);
    });
}

TEST_CASE("a spike goes to cores in the order of their addresses, not of the image") {
    Circuit circuit;
    const auto sender = circuit.add(always_spiking);
    for (const int slot : {2, 1}) {
        circuit.add_core({0, 0, slot});
        const auto receiver = circuit.add({});
        for (int run = 0; run < (slot == 2 ? 10 : 1); ++run) {
            circuit.connect(sender, receiver, {{0}});
        }
    }
    CHECK(is_ns(usage_after(circuit.image(), 1).congested_seconds, 9.7 + 30 + 2 * 5.1 + 16 + 10 * 3.8 + 600));
}

TEST_CASE("a run across two owners is one message, and each pays for its own synapses") {
    Circuit circuit;
    const auto sender = circuit.add(always_spiking);
    circuit.add({.owner = 1});
    circuit.add({.owner = 1});
    circuit.connect(sender, sender, {{0, 0, 0}});
    const Usage usage = usage_after(circuit.image(), 1);
    CHECK(usage.owners[0].synaptic_events == 1);
    CHECK(usage.owners[1].synaptic_events == 2);
    CHECK(is_ns(usage.uncongested_seconds, 3 * 9.7 + 30 + 5.1 + 600));
}

TEST_CASE("the host's traffic is counted apart") {
    Circuit circuit({0});
    circuit.add_core({0, 4, 0});
    const auto neuron = circuit.add(always_spiking);
    circuit.connect(0, neuron, {{0}});
    for (int run = 0; run < 19; ++run) {
        circuit.connect(0, neuron, {{0}});
    }
    auto image = circuit.image();
    image.probes = {{0, 1, 2}, {neuron, neuron}, {1, 1}, {1, 1}};
    on_both_emulators(image, [](LoihiChip& chip) {
        chip.advance(std::vector{1.0}, 4, {});
        const Usage usage = chip.usage();
        CHECK(usage.messages_from_host == 4);
        CHECK(usage.messages_to_host == 4);
        CHECK(is_ns(usage.congested_seconds, 4 * (9.7 + 30 + 600)));
        CHECK(is_ns(usage.chip_seconds, 4 * (16 + 20 * 3.8 + 600)));
        CHECK(is_pj(usage.host_energy_joules, 4 * (2 * (111 + 3.0) + 20 * 35.5)));
        CHECK(usage.links == std::vector<LinkUsage>{{0, 0, 1, 0, 4}, {1, 0, 0, 0, 4}});
    });
}

TEST_CASE("a learned synapse also costs its update") {
    Circuit circuit;
    const auto pre = circuit.add(always_spiking);
    const auto post = circuit.add({.owner = 1});
    auto image = circuit.image();
    image.learned.push_back({.rows = 1, .pre = {pre}, .post = {{.neuron = post}}});
    CHECK(is_pj(usage_after(image, 1).owners[1].energy_joules, 72.8 + 35.5 + 120));
}

TEST_CASE("Loihi 2 and machines of several chips are flagged as estimates") {
    auto image = one_message({0, 28, 0}, {0, 24, 0});
    const Usage one_chip = usage_after(image, 1);
    image.cores[1].place = {4, 0, 0};
    const Usage two_chips = usage_after(image, 1);
    CHECK(two_chips.estimated);
    CHECK(two_chips.links == std::vector<LinkUsage>{{7, 0, 8, 0, 1}});
    CHECK(is_ns(two_chips.chip_seconds - one_chip.chip_seconds, 41 - 4.1 + 1525));

    image = one_message({0, 28, 0}, {0, 24, 0});
    image.generation = backends::loihi::Generation::Loihi2;
    CHECK(usage_after(image, 1).estimated);
    CHECK(usage_after(image, 1).chip_seconds < one_chip.chip_seconds);
}

TEST_CASE("senders that a slow receiver holds up reach the next receiver late") {
    // The first half of a core's neurons sends to one core, and the second half to another.
    Circuit circuit;
    constexpr int senders = 1000;
    for (int neuron = 0; neuron < senders; ++neuron) {
        circuit.add(always_spiking);
    }
    for (const int tile : {4, 8}) {
        circuit.add_core({0, tile, 0});
        for (int neuron = 0; neuron < 200; ++neuron) {
            circuit.add({});
        }
    }
    for (int neuron = 0; neuron < senders; ++neuron) {
        circuit.connect(neuron, senders + (neuron < senders / 2 ? 0 : 200), {std::vector<std::int8_t>(200)});
    }
    const Usage usage = usage_after(circuit.image(), 3);
    CHECK(usage.congested_seconds > 1.7 * usage.uncongested_seconds);
    CHECK(usage.congested_seconds < 2 * usage.uncongested_seconds);
}

TEST_CASE("scheduling a sample of the steps gives nearly the time of scheduling them all") {
    for (const ImageRecipe& recipe :
         {ImageRecipe{}, ImageRecipe{.cores = 8, .most_neurons = 300, .fan_out = 6, .longest_run = 200},
          ImageRecipe{.cores = 60, .most_neurons = 100, .fan_out = 8}}) {
        const auto image = random_image(3, recipe);
        const Usage all = usage_after(image, 300, {.schedule_every_step = true});
        const Usage sampled = usage_after(image, 300);
        CHECK(sampled.uncongested_seconds == all.uncongested_seconds);
        CHECK(all.congested_seconds > all.uncongested_seconds);
        CHECK(std::abs(sampled.congested_seconds / all.congested_seconds - 1) < 0.03);
    }
}

} // namespace
} // namespace sspmap::tests
