#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mapping/loihi/senders.hpp"

namespace sspmap::mapping::loihi {

/// A neuron that holds one row of a learned connection, times `sign`. Its own weights rise when `up` spikes.
struct Learner {
    Source neuron = 0;
    std::uint32_t connection = 0;
    std::uint32_t row = 0;
    std::int32_t sign = 1;
    std::optional<Source> up;
    std::optional<Source> down;
};

/// The learned connections, from neuron to neuron.
struct Learning {
    struct Connection {
        int exponent = 0;
        std::vector<Source> pre;
    };
    std::vector<Connection> connections;
    std::vector<Learner> learners; ///< in rising order of neuron

    [[nodiscard]] std::span<const Learner> learners_among(Source first, std::uint32_t count) const;
};

/// Throws std::logic_error if a connection breaks the promises of nef::LearnedConnection.
[[nodiscard]] Learning resolve_learning(const nef::Network& network, const Senders& senders);

} // namespace sspmap::mapping::loihi
