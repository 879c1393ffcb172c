#include "emulator/loihi/learned_weights.hpp"

#include <stdexcept>
#include <utility>

namespace sspmap::emulator::loihi {

LearnedWeights::LearnedWeights(backends::loihi::LearnedBlock block)
    : block_(std::move(block)), weights_(block_.post.size() * block_.pre.size()) {}

std::vector<std::int8_t> LearnedWeights::rows() const {
    const std::size_t width = block_.pre.size();
    std::vector<std::int8_t> rows(block_.rows * width);
    for (std::size_t post = 0; post < block_.post.size(); ++post) {
        for (std::size_t pre = 0; pre < width; ++pre) {
            rows[block_.post[post].row * width + pre] =
                static_cast<std::int8_t>(weights_[post * width + pre] * block_.post[post].sign);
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
            weights_[post * width + pre] =
                static_cast<std::int8_t>(rows[block_.post[post].row * width + pre] * block_.post[post].sign);
        }
    }
}

} // namespace sspmap::emulator::loihi
