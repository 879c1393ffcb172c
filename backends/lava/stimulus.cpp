#include "backends/lava/stimulus.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace sspmap::backends::lava {

Stimulus::Stimulus(const loihi::Image& image)
    : image_(image), encoder_(image), sent_(loihi::count_host_sources(image)) {}

Events Stimulus::step() {
    encoder_.step(sent_);
    return stamped(non_zero_events(sent_));
}

Events Stimulus::rewrite(std::size_t block, std::span<const std::int8_t> weights) {
    return stamped(to_lava_weights(image_, block, weights));
}

Events Stimulus::stamped(Events events) {
    stamp_ = checksum(checksum(checksum(stamp_, std::array{events.block}), events.indices), events.values);
    events.stamp = stamp_;
    return events;
}

Events to_lava_weights(const loihi::Image& image, std::size_t block, std::span<const std::int8_t> weights) {
    const loihi::LearnedBlock& learned = image.learned.at(block);
    const std::size_t width = learned.pre.size();
    if (weights.size() != learned.rows * width) {
        throw std::invalid_argument("the weights do not fit the learned connection");
    }
    std::vector<std::int32_t> held;
    for (const loihi::LearnedBlock::Post& post : learned.post) {
        for (const std::int8_t weight : weights.subspan(post.row * width, width)) {
            held.push_back(2 * post.sign * weight);
        }
    }
    Events events = non_zero_events(held);
    events.block = static_cast<std::int32_t>(block);
    return events;
}

std::vector<std::int8_t> from_lava_weights(const loihi::Image& image, const Events& events) {
    const loihi::LearnedBlock& learned = image.learned.at(events.block);
    const std::size_t width = learned.pre.size();
    std::vector<std::int8_t> weights(learned.rows * width);
    for (std::size_t at = 0; at < events.indices.size(); ++at) {
        const loihi::LearnedBlock::Post& post = learned.post[events.indices[at] / width];
        weights[post.row * width + events.indices[at] % width] =
            static_cast<std::int8_t>(post.sign * std::clamp(events.values[at] / 2, -127, 127));
    }
    return weights;
}

} // namespace sspmap::backends::lava
