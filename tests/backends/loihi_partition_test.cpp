#include <algorithm>
#include <set>

#include <doctest/doctest.h>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/configure.hpp"
#include "emulator/loihi/emulator.hpp"
#include "tests/mapping/networks.hpp"
#include "tests/mapping/synapses.hpp"
#include "tests/support/random_image.hpp"

using namespace sspmap;
using namespace sspmap::tests;
using namespace sspmap::backends::loihi;

namespace {

/// A run, in terms that do not depend on the cores.
struct Outcome {
    std::set<std::tuple<std::int64_t, Cell, std::int32_t>> spikes;
    std::vector<float> trace;
    std::vector<std::int8_t> learned;
};

Outcome run(const Image& image) {
    constexpr int steps = 40;
    const std::vector<Cell> cells = cells_of(image);
    const std::size_t host_sources = std::ranges::count(cells, -1, &Cell::first);
    const auto chip = emulator::loihi::make_emulator(image);
    Outcome outcome;
    chip->watch_spikes([&](std::int64_t step, std::span<const emulator::Spike> spikes) {
        for (const emulator::Spike& spike : spikes) {
            outcome.spikes.emplace(step, cells[host_sources + spike.neuron], spike.payload);
        }
    });
    Random random(0, "levels");
    std::vector<float> trace(steps * image.probes.scales.size());
    for (int row = 0; row < 4; ++row) {
        chip->advance(random_levels(random, image), steps, trace);
        outcome.trace.insert(outcome.trace.end(), trace.begin(), trace.end());
    }
    if (!image.learned.empty()) {
        outcome.learned = chip->learned_weights(0);
    }
    return outcome;
}

/// Returns what every partition gave.
Outcome run_partitions(const nef::Network& network, Generation generation) {
    const Image roomy = configure(network, generation, 8);
    Outcome expected = run(roomy);
    REQUIRE(expected.spikes.size() > 100);
    for (const int neurons : {1, 7}) {
        CAPTURE(neurons);
        mapping::loihi::Target target = target_of(generation);
        target.neurons = neurons;
        target.cores_per_chip = 10 + neurons;
        const Image cramped = configure(network, target, 8);
        REQUIRE(cramped.cores.size() > roomy.cores.size());
        const Outcome outcome = run(cramped);
        CHECK(outcome.spikes == expected.spikes);
        CHECK(outcome.trace == expected.trace);
        CHECK(outcome.learned == expected.learned);
    }
    return expected;
}

} // namespace

TEST_CASE("no partition or placement changes a spike or a reading") {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        CAPTURE(seed);
        const bool graded = seed % 2 == 1;
        run_partitions(random_network(seed, graded), graded ? Generation::Loihi2 : Generation::Loihi1);
    }
}

TEST_CASE("a row learns in its teacher's direction under any partition") {
    for (const int direction : {1, -1}) {
        nef::Network network = learning_network(6, 5);
        network.designs[0].biases = {200};
        network.designs[1].biases = {200.0 * direction, -200.0 * direction};
        const Outcome outcome = run_partitions(network, Generation::Loihi1);
        CHECK(outcome.learned == std::vector<std::int8_t>(6 * 5, static_cast<std::int8_t>(127 * direction)));
    }
}
