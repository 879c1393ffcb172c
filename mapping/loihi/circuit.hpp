#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "mapping/loihi/learning.hpp"
#include "mapping/loihi/senders.hpp"
#include "mapping/loihi/target.hpp"
#include "mapping/loihi/weights.hpp"

namespace sspmap::mapping::loihi {

/// What the neurons of one design look up in their core's tables.
struct Behaviour {
    struct Profile {
        std::size_t model = 0; ///< the index of a nef::NeuronModel
        int current_decay = 0;
        int voltage_decay = 0;
        int shift = 0;

        auto operator<=>(const Profile&) const = default;
    };
    Profile profile;
    int threshold = 0;

    auto operator<=>(const Behaviour&) const = default;
};

/// A bias is mantissa * 2^exponent, in units of the neuron's state.
struct Bias {
    std::int16_t mantissa = 0;
    std::uint8_t exponent = 0;
};

/// A network in the chip's numbers, before any core is chosen. Everything that decides a spike is fixed here.
struct Circuit {
    /// Throws UserError at a node whose neurons, weights or delays the target cannot hold.
    Circuit(const nef::Network& source_network, const Target& chip, int mantissa_bits);

    [[nodiscard]] const nef::Design& design_of(nef::EnsembleId ensemble) const {
        return network.designs[network.ensembles[ensemble].design];
    }
    [[nodiscard]] const nef::Owner& owner_of(nef::EnsembleId ensemble) const {
        return network.owners.at(network.ensembles[ensemble].owner);
    }

    const nef::Network& network;
    Target target;
    int weight_bits;
    Senders senders;
    Weights weights;
    Learning learning;
    std::vector<Behaviour> behaviours;              ///< [design]
    std::vector<std::vector<Bias>> biases;          ///< [design][neuron]
    std::vector<std::uint32_t> longest_delay_steps; ///< [ensemble]
};

} // namespace sspmap::mapping::loihi
