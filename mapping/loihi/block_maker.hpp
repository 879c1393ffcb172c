#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "mapping/loihi/weights.hpp"

namespace sspmap::mapping::loihi {

/// One term of an input. Equal decoders have equal addresses, whichever ensemble of a design they stand for.
struct Tap {
    const double* decoders = nullptr;
    double weight = 0;
    std::uint32_t input = 0;
    std::uint32_t sources = 0;

    bool operator==(const Tap&) const = default;
};

struct SquaredSums {
    double weights = 0;
    double errors = 0;
};

/// Adds blocks to a network's weights, computing each distinct one once. It returns their indices.
class BlockMaker {
public:
    BlockMaker(const nef::Network& network, int weight_bits, Weights& weights);

    /// The taps are those of one sender and delay, in order of input.
    std::uint32_t input_block(const nef::Ensemble& target, std::span<const Tap> taps);
    std::uint32_t self_block(const nef::Ensemble& target);
    /// Of a block's real weights, and of their rounding errors.
    [[nodiscard]] const SquaredSums& sums_of(std::uint32_t block) const { return recipes_[block].sums; }

private:
    /// What a block was made from, and how well it rounded.
    struct Recipe {
        nef::DesignId design = 0;
        std::uint32_t taps = 0;
        std::size_t first_tap = 0;
        SquaredSums sums;
    };

    void open_block(const nef::Ensemble& target);
    double multiply_out(std::span<const Tap> taps, std::uint32_t source, std::uint32_t port);
    /// `carries` is empty, or has for each neuron what rounding left of the row before.
    void round_row(double faintest_input, std::span<double> carries);
    std::uint32_t close_block();
    void require_in_range(double weight) const;

    const nef::Network& network_;
    int weight_bits_;
    Weights& weights_;

    std::vector<Recipe> recipes_; ///< [block]
    std::vector<Tap> recipe_taps_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_blocks_; ///< by fingerprint
    std::vector<std::uint32_t> self_blocks_;                        ///< [design]

    // Of the open block.
    const nef::Owner* owner_ = nullptr;
    const nef::Design* design_ = nullptr;
    std::vector<double> real_row_;
    std::vector<std::int32_t> whole_row_;
};

} // namespace sspmap::mapping::loihi
