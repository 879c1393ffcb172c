#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emulator/loihi/learned_weights.hpp"
#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// One learned block among the lanes. All its neurons are in one part, so that one thread has its weights.
struct Learning {
    struct Teacher {
        std::uint32_t post = 0;
        Lane lane = 0;
        std::int32_t change = 0;
    };

    Learning(LearnedWeights& learned, const Layout& layout);

    LearnedWeights* weights;
    std::vector<Lane> pre;
    std::vector<Lane> post;
    std::vector<Teacher> teachers;
    // In one step:
    std::vector<std::uint32_t> fired;
    std::vector<std::int8_t> changes; ///< as long as a row of weights
};

/// The blocks whose neurons are in these words.
[[nodiscard]] std::vector<Learning> learning_in(std::span<LearnedWeights> blocks, const Layout& layout,
                                                std::span<const std::uint32_t> rising_words);

} // namespace sspmap::emulator::loihi::tuned
