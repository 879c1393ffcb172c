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
    static constexpr std::size_t row_multiple = 64; ///< rows are padded to whole vectors

    explicit LearnedWeights(backends::loihi::LearnedBlock block);

    [[nodiscard]] const backends::loihi::LearnedBlock& block() const { return block_; }

    [[nodiscard]] std::size_t row_length() const { return row_length_; }
    /// The weights from one place in the block's `pre` to each of its `post`.
    [[nodiscard]] std::int8_t* row(std::size_t pre) { return weights_.data() + pre * row_length_; }

    /// Returns what the `fired` places in the block's `pre` deliver to one of its `post`, and then moves
    /// their weights by `change`.
    std::int64_t deliver_and_learn(std::size_t post, std::span<const std::uint32_t> fired, int change) {
        std::int64_t sum = 0;
        for (const std::uint32_t pre : fired) {
            std::int8_t& weight = row(pre)[post];
            sum += weight;
            weight = static_cast<std::int8_t>(std::clamp(weight + change, -limit, limit));
        }
        return sum << block_.exponent;
    }

    /// The connection's weights, as [row][pre].
    [[nodiscard]] std::vector<std::int8_t> rows() const;
    void set_rows(std::span<const std::int8_t> rows);
    void archive(StateArchive& state);

private:
    backends::loihi::LearnedBlock block_;
    std::size_t row_length_;
    std::vector<std::int8_t> weights_; ///< [pre][post]
};

} // namespace sspmap::emulator::loihi
