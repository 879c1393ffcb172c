#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "backends/spinnaker/configure.hpp"
#include "backends/spinnaker/costs.hpp"
#include "backends/spinnaker/schedule.hpp"
#include "emulator/spinnaker/emulator.hpp"
#include "frontend/support/random.hpp"
#include "nef/network.hpp"

/// Networks for the SpiNNaker tests.
namespace sspmap::tests {

class NetworkMaker {
public:
    explicit NetworkMaker(std::size_t lines, std::uint64_t seed = 1) : random(seed), channels(lines) {
        network.owners = {{"first", {"model.json", 3, 5}}, {"second", {"model.json", 4, 5}}};
        network.lines.assign(lines, {.fraction_bits = 15});
    }

    nef::DesignId add(nef::Design design) {
        network.designs.push_back(std::move(design));
        return network.designs.size() - 1;
    }

    /// Its neurons spike at about 0.15 a step, and its outputs stay within about 1.
    nef::DesignId random_design(std::size_t neurons, std::size_t inputs, std::size_t outputs,
                                nef::FilteredNeuron model = {.pole = 0.8, .input_bound = 4}) {
        nef::Design design{.model = model, .neurons = neurons, .inputs = inputs, .outputs = outputs};
        design.encoders = uniform(neurons * inputs, -0.2, 0.2);
        design.biases = uniform(neurons, 0, 0.3);
        design.decoders = uniform(neurons * outputs, -1 / std::sqrt(neurons), 1 / std::sqrt(neurons));
        return add(std::move(design));
    }

    /// An on and an off neuron, whose output follows their input.
    nef::DesignId relay_design(double pole = 0) {
        return add({.model = nef::FilteredNeuron{.pole = pole},
                    .neurons = 2,
                    .inputs = 1,
                    .outputs = 1,
                    .encoders = {1, -1},
                    .biases = {0, 0},
                    .decoders = {1, -1}});
    }

    /// Returns its first channel.
    nef::ChannelId ensemble(nef::DesignId design, std::vector<nef::Signal> inputs, nef::OwnerId owner = 0) {
        network.ensembles.push_back({design, owner, channels, std::move(inputs)});
        channels += network.designs[design].outputs;
        return network.ensembles.back().first_output;
    }

    nef::ChannelId probed(nef::ChannelId channel) { return network.probes.emplace_back(channel); }

    nef::Signal random_signal(std::size_t terms, nef::ChannelId first, nef::ChannelId end,
                              int most_delay = 0) {
        nef::Signal signal;
        for (std::size_t term = 0; term < terms; ++term) {
            signal.push_back({static_cast<nef::ChannelId>(first + random.below(end - first)),
                              static_cast<std::uint32_t>(random.below(most_delay + 1)),
                              random.uniform(-0.3, 0.3) / std::sqrt(terms)});
        }
        return signal;
    }

    std::vector<double> uniform(std::size_t count, double low, double high) {
        std::vector<double> values(count);
        std::ranges::generate(values, [&] { return random.uniform(low, high); });
        return values;
    }

    Random random;
    nef::Network network;
    nef::ChannelId channels;
};

/// Ensembles of every shape, with loops, delays, long rows, saturation and a learned connection.
inline nef::Network tangled_network(std::uint64_t seed, std::size_t ensembles, std::size_t largest) {
    NetworkMaker maker(3, seed);
    Random& random = maker.random;
    maker.random_design(1 + random.below(3), 1, 1, {.pole = 1, .input_bound = 0.5});
    maker.random_design(5 + random.below(40), 1 + random.below(4), 1 + random.below(3));
    maker.random_design(1 + random.below(20), 2, 2, {.pole = 0, .retention = 0.9, .resets_to_zero = true});
    maker.random_design(largest, 1 + random.below(3), 1 + random.below(2));
    for (std::size_t index = 0; index < ensembles; ++index) {
        maker.probed(maker.ensemble(index == 0 ? 3 : random.below(3), {}, random.below(2)));
    }
    for (nef::Ensemble& ensemble : maker.network.ensembles) {
        for (std::size_t input = 0; input < maker.network.designs[ensemble.design].inputs; ++input) {
            const std::size_t terms = random.below(8) == 0 ? 40 : random.below(4);
            ensemble.inputs.push_back(maker.random_signal(terms, 0, maker.channels, 7));
        }
    }
    if (seed % 4 != 0) {
        const auto any_channel = [&] { return static_cast<nef::ChannelId>(random.below(maker.channels)); };
        maker.network.learned.push_back(
            {.pre = {any_channel(), any_channel(), any_channel()},
             .rows = {{0, 0, any_channel()}, {static_cast<nef::EnsembleId>(ensembles - 1), 0, {}}},
             .unit = 0.001});
    }
    return maker.network;
}

/// Products of host lines, in the shape of a binding.
inline nef::Network binding_network(std::size_t coefficients) {
    NetworkMaker maker(4 * coefficients);
    const nef::DesignId design = maker.random_design(48, 4, 2);
    for (nef::ChannelId line = 0; line < 4 * coefficients; line += 4) {
        const nef::ChannelId output = maker.ensemble(
            design, {{{line, 0, 0.2}}, {{line + 1, 0, 0.2}}, {{line + 2, 0, 0.2}}, {{line + 3, 0, 0.2}}});
        maker.probed(output);
        maker.probed(output + 1);
    }
    return maker.network;
}

/// A SpiNN-5 with one in twenty of its cores and links dead.
inline backends::spinnaker::Machine worn_board(std::uint64_t seed) {
    using namespace backends::spinnaker;
    Random random(seed);
    Machine machine{.width = 8, .height = 8, .cores_per_chip = 17};
    for (const ChipAt chip : reachable_chips(machine)) {
        for (int core = 1; core <= 17; ++core) {
            machine.faults[chip].cores |= random.below(20) == 0 ? 1U << core : 0;
        }
        for (int link = 0; link < 3; ++link) {
            machine.faults[chip].links |= random.below(20) == 0 ? 1U << link : 0;
        }
    }
    return machine;
}

/// Ensembles that each nearly fill a core's tick, and read from those up to `reach` before and after.
inline nef::Network scattered_network(std::uint32_t cores, std::size_t terms, std::uint32_t reach = 40) {
    using namespace backends::spinnaker;
    NetworkMaker maker(2);
    const std::int64_t cycles = allowance(1000, 0.85).compute_cycles - 1500;
    const nef::DesignId design =
        maker.random_design(cycles / kernel_target().cycles_each[mapping::spinnaker::Part::Neuron], 1, 1);
    for (std::uint32_t index = 0; index < cores; ++index) {
        maker.probed(maker.ensemble(design, {maker.random_signal(terms, index - std::min(index, reach),
                                                                 2 + std::min(index + reach, cores))}));
    }
    return maker.network;
}

inline std::unique_ptr<emulator::Chip> emulate(const backends::spinnaker::Image& image, int threads = 1) {
    return emulator::spinnaker::make_emulator(image, {.threads = threads});
}

inline std::unique_ptr<emulator::Chip> emulate(const nef::Network& network) {
    return emulate(backends::spinnaker::configure(network, {}, 8));
}

inline std::vector<float> trace_of(nef::Device& device, std::size_t probes, std::vector<double> levels,
                                   int steps) {
    std::vector<float> trace(probes * steps);
    device.advance(levels, steps, trace);
    return trace;
}

/// The trace for several seeded rows, one after another.
inline std::vector<float> seeded_trace(nef::Device& device, const nef::Network& network, int rows,
                                       int steps) {
    NetworkMaker levels(0, 99);
    std::vector<float> whole;
    for (int row = 0; row < rows; ++row) {
        const auto trace =
            trace_of(device, network.probes.size(), levels.uniform(network.lines.size(), -1, 1), steps);
        whole.insert(whole.end(), trace.begin(), trace.end());
    }
    return whole;
}

} // namespace sspmap::tests
