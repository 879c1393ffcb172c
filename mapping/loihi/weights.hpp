#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mapping/loihi/rounding.hpp"
#include "mapping/loihi/senders.hpp"

namespace sspmap::mapping::loihi {

/// The synapses from a sender to an ensemble. All pairs with the same weights share one block.
struct Block {
    std::uint32_t first_run = 0;
    std::uint32_t runs = 0; ///< in rising order of their first neuron
    std::uint32_t longest_run = 0;
    std::uint32_t synapses = 0;
};

struct Feed {
    SenderId sender = 0;
    std::uint32_t block = 0;
    std::uint32_t delay_steps = 0;
};

/// Every fixed synapse of a network, in whole numbers. It does not depend on the cores.
struct Weights {
    RunPool pool;
    std::vector<Block> blocks;
    std::vector<Feed> feeds;
    std::vector<std::size_t> first_feeds{0}; ///< [ensemble], and the total

    [[nodiscard]] std::span<const Feed> feeds_of(nef::EnsembleId ensemble) const {
        return std::span(feeds).subspan(first_feeds[ensemble],
                                        first_feeds[ensemble + 1] - first_feeds[ensemble]);
    }
    [[nodiscard]] std::span<const Run> runs_of(const Block& block) const {
        return std::span(pool.runs).subspan(block.first_run, block.runs);
    }
};

/// Multiplies out encoders, terms and decoders, since a core cannot hold them factored, and rounds the
/// result. Each source has its own exponent for each ensemble, delay and port that it reaches. Throws
/// UserError if a weight is too large, or if a connection between two nodes would be lost to rounding.
[[nodiscard]] Weights quantise(const nef::Network& network, const Senders& senders, int weight_bits);

} // namespace sspmap::mapping::loihi
