#pragma once

#include <cmath>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "frontend/support/random.hpp"
#include "nef/network.hpp"

/// Networks built by hand, for testing what comes after them.
namespace sspmap::tests {

/// Every ensemble is a node of its own, named "node0", "node1", ... and written on line 1, 2, ... of m.json.
struct NetworkBuilder {
    explicit NetworkBuilder(std::size_t lines = 0, int fraction_bits = 0) : next_channel(lines) {
        network.lines.assign(lines, {fraction_bits});
    }

    nef::DesignId design(nef::Design design) {
        network.designs.push_back(std::move(design));
        return network.designs.size() - 1;
    }

    /// Returns the ensemble's first output.
    nef::ChannelId add(nef::DesignId design, std::vector<nef::Signal> inputs = {}) {
        const auto id = static_cast<nef::OwnerId>(network.owners.size());
        inputs.resize(network.designs[design].inputs);
        network.owners.push_back({"node" + std::to_string(id), {"m.json", static_cast<int>(id) + 1, 1}});
        network.ensembles.push_back({design, id, next_channel, std::move(inputs)});
        return std::exchange(next_channel, next_channel + network.designs[design].outputs);
    }

    nef::ChannelId add(nef::Design own, std::vector<nef::Signal> inputs = {}) {
        return add(design(std::move(own)), std::move(inputs));
    }

    nef::Network network;
    nef::ChannelId next_channel;
};

/// One input and one output, with these encoders and every decoder 1.
inline nef::Design encoding(std::vector<double> encoders,
                            nef::NeuronModel model = nef::LoihiLif{0, 4095, 100}) {
    const std::size_t neurons = encoders.size();
    return {.model = model,
            .neurons = neurons,
            .inputs = 1,
            .outputs = 1,
            .encoders = std::move(encoders),
            .biases = std::vector<double>(neurons),
            .decoders = std::vector<double>(neurons, 1)};
}

inline nef::Design plain(std::size_t neurons, nef::NeuronModel model = nef::LoihiLif{0, 4095, 100}) {
    return encoding(std::vector<double>(neurons, 1), model);
}

/// The shape of a complex product: 12 directions with 4 neurons each, which reset through self weights.
inline nef::Design product_like() {
    nef::Design design{.model = nef::LoihiLif{0, 4095, 1000}, .neurons = 48, .inputs = 4, .outputs = 2};
    design.decoders.resize(96);
    for (int neuron = 0; neuron < 48; ++neuron) {
        const int direction = neuron / 4;
        const double angle = direction % 6 * std::numbers::pi / 3;
        const double side = direction < 6 ? 1 : -1;
        for (const double gain : {200.0, 200 * side}) {
            design.encoders.insert(design.encoders.end(), {gain * std::cos(angle), gain * std::sin(angle)});
        }
        design.biases.push_back(-50.0 * (neuron % 4));
        design.self_weights.push_back(-1000);
        design.decoders[neuron] = side * std::cos(2 * angle) / 4;
        design.decoders[48 + neuron] = side * std::sin(2 * angle) / 4;
    }
    return design;
}

/// One product for each coefficient, each fed by four lines of its own and read by the host.
inline nef::Network bind_like(std::uint32_t coefficients) {
    NetworkBuilder builder(4 * coefficients);
    const nef::DesignId product = builder.design(product_like());
    for (nef::ChannelId line = 0; line < 4 * coefficients; line += 4) {
        const nef::ChannelId out = builder.add(
            product, {{{line, 0, 1}}, {{line + 1, 0, 1}}, {{line + 2, 0, 1}}, {{line + 3, 0, 1}}});
        builder.network.probes.insert(builder.network.probes.end(), {out, out + 1});
    }
    return builder.network;
}

inline nef::Design random_design(Random& random, bool graded) {
    nef::Design design{.neurons = 1 + random.below(random.below(3) == 0 ? 60 : 6),
                       .inputs = 1 + random.below(3),
                       .outputs = 1 + random.below(2),
                       .wide_weights = random.below(3) == 0};
    const std::uint64_t kind = graded ? random.below(4) : 3;
    const int threshold = 200 + 100 * static_cast<int>(random.below(12));
    design.model = kind == 0   ? nef::NeuronModel(nef::GradedSum{})
                   : kind == 1 ? nef::NeuronModel(nef::GradedProduct{8})
                               : nef::LoihiLif{static_cast<int>(random.below(3)) * 900, 4095, threshold};
    const double gain = std::exp2(random.uniform(6, 10));
    for (std::size_t left = design.neurons * design.inputs * (kind == 1 ? 2 : 1); left > 0; --left) {
        design.encoders.push_back(
            random.below(4) == 0 ? 0 : gain * random.uniform(0.3, 1) * (random.below(2) == 0 ? 1 : -1));
    }
    for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
        design.biases.push_back(kind > 1 ? static_cast<double>(random.below(threshold + 100)) : 0);
        design.self_weights.push_back(kind > 1 ? -threshold - 1 : 0);
    }
    for (std::size_t left = design.neurons * design.outputs; left > 0; --left) {
        design.decoders.push_back(random.uniform(0.3, 1) * (random.below(2) == 0 ? 1 : -1));
    }
    return design;
}

/// A recurrent network of a few designs, with delays, in which the host reads every output.
inline nef::Network random_network(std::uint64_t seed, bool graded = false) {
    constexpr int lines = 4;
    constexpr int designs = 12;
    Random random(seed, "network");
    NetworkBuilder builder(lines);
    builder.network.lines.front().fraction_bits = graded ? 2 : 0;
    for (int design = 0; design < designs; ++design) {
        builder.design(random_design(random, graded));
    }
    for (int ensemble = 0; ensemble < 40; ++ensemble) {
        builder.add(random.below(designs));
    }
    for (nef::Ensemble& ensemble : builder.network.ensembles) {
        for (nef::Signal& input : ensemble.inputs) {
            for (std::uint64_t left = 1 + random.below(3); left > 0; --left) {
                const std::uint64_t channel =
                    random.below(random.below(3) == 0 ? lines : builder.next_channel);
                const std::uint64_t delay =
                    random.below(4) == 0 ? random.below(random.below(8) == 0 ? 62 : 4) : 0;
                input.push_back({static_cast<nef::ChannelId>(channel), static_cast<std::uint32_t>(delay),
                                 random.uniform(0.5, 1.5)});
            }
        }
    }
    for (nef::ChannelId channel = lines; channel < builder.next_channel; ++channel) {
        builder.network.probes.push_back(channel);
    }
    return builder.network;
}

/// `pre` one-neuron ensembles, a teacher, and `rows` on/off pairs that learn with a gain of 4.
inline nef::Network learning_network(int pre, int rows) {
    NetworkBuilder builder;
    nef::LearnedConnection connection{.unit = 0.5};
    const nef::DesignId single = builder.design(plain(1));
    for (int index = 0; index < pre; ++index) {
        connection.pre.push_back(builder.add(single));
    }
    nef::Design pair = encoding({8, -8});
    pair.decoders = {1, -1};
    const nef::DesignId on_off = builder.design(pair);
    const nef::ChannelId teacher = builder.add(on_off);
    for (int row = 0; row < rows; ++row) {
        connection.rows.push_back(
            {static_cast<nef::EnsembleId>(builder.network.ensembles.size()), 0, teacher});
        builder.add(on_off);
    }
    builder.network.learned.push_back(connection);
    return builder.network;
}

} // namespace sspmap::tests
