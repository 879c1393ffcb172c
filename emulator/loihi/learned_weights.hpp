#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/loihi/image.hpp"
#include "frontend/support/state.hpp"

namespace sspmap::emulator::loihi {

/// The weights that the neurons of one learned block hold.
class LearnedWeights {
public:
    static constexpr int limit = 127;

    explicit LearnedWeights(backends::loihi::LearnedBlock block);

    [[nodiscard]] const backends::loihi::LearnedBlock& block() const { return block_; }

    /// Returns what the `fired` places in the block's `pre` deliver to one of its `post`, and then moves
    /// their weights by `change`.
    std::int64_t deliver_and_learn(std::size_t post, std::span<const std::uint32_t> fired, int change) {
        std::int8_t* weights = weights_.data() + post * block_.pre.size();
        std::int64_t sum = 0;
        for (const std::uint32_t pre : fired) {
            sum += weights[pre];
            weights[pre] = static_cast<std::int8_t>(std::clamp(weights[pre] + change, -limit, limit));
        }
        return sum << block_.exponent;
    }

    /// The connection's weights, as [row][pre].
    [[nodiscard]] std::vector<std::int8_t> rows() const;
    void set_rows(std::span<const std::int8_t> rows);
    void archive(StateArchive& state) { state.array(weights_); }

private:
    backends::loihi::LearnedBlock block_;
    std::vector<std::int8_t> weights_; ///< [post][pre]
};

} // namespace sspmap::emulator::loihi
