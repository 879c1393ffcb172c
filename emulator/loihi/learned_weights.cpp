#include "emulator/loihi/learned_weights.hpp"

#include <stdexcept>
#include <utility>

namespace sspmap::emulator::loihi {

LearnedWeights::LearnedWeights(backends::loihi::LearnedBlock block)
    : block_(std::move(block)),
      row_length_((block_.post.size() + row_multiple - 1) / row_multiple * row_multiple),
      weights_(row_length_ * block_.pre.size()) {}

std::vector<std::int8_t> LearnedWeights::rows() const {
    const std::size_t width = block_.pre.size();
    std::vector<std::int8_t> rows(block_.rows * width);
    for (std::size_t post = 0; post < block_.post.size(); ++post) {
        for (std::size_t pre = 0; pre < width; ++pre) {
            rows[block_.post[post].row * width + pre] =
                static_cast<std::int8_t>(weights_[pre * row_length_ + post] * block_.post[post].sign);
        }
    }
    return rows;
}

void LearnedWeights::set_rows(std::span<const std::int8_t> rows) {
    const std::size_t width = block_.pre.size();
    if (rows.size() != block_.rows * width || std::ranges::any_of(rows, [](int w) { return w < -limit; })) {
        throw std::invalid_argument("a learned connection needs a weight from -127 to 127 for each synapse");
    }
    for (std::size_t post = 0; post < block_.post.size(); ++post) {
        for (std::size_t pre = 0; pre < width; ++pre) {
            weights_[pre * row_length_ + post] =
                static_cast<std::int8_t>(rows[block_.post[post].row * width + pre] * block_.post[post].sign);
        }
    }
}

void LearnedWeights::archive(StateArchive& state) {
    const std::size_t width = block_.pre.size();
    std::vector<std::int8_t> by_post(block_.post.size() * width);
    for (std::size_t at = 0; at < by_post.size(); ++at) {
        by_post[at] = row(at % width)[at / width];
    }
    state.array(by_post);
    for (std::size_t at = 0; at < by_post.size(); ++at) {
        row(at % width)[at / width] = by_post[at];
    }
}

} // namespace sspmap::emulator::loihi
