#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/lava/events.hpp"
#include "backends/loihi/line_encoder.hpp"

namespace sspmap::backends::lava {

/// Turns what the host does into stamped events. A recording carries the stamps back, which shows that it
/// answers the same stimulus.
class Stimulus {
public:
    /// The image must outlive it.
    explicit Stimulus(const loihi::Image& image);

    void hold(std::span<const double> levels) { encoder_.hold(levels); }
    [[nodiscard]] Events step();
    [[nodiscard]] Events rewrite(std::size_t block, std::span<const std::int8_t> weights);

private:
    Events stamped(Events events);

    const loihi::Image& image_;
    loihi::LineEncoder encoder_;
    std::vector<std::int32_t> sent_;
    std::uint32_t stamp_ = 0;
};

/// From a learned connection's weights, as [row][pre], to those that Lava holds, as [post][pre].
[[nodiscard]] Events to_lava_weights(const loihi::Image& image, std::size_t block,
                                     std::span<const std::int8_t> weights);
/// The reverse. Every index must lie in the block.
[[nodiscard]] std::vector<std::int8_t> from_lava_weights(const loihi::Image& image, const Events& events);

} // namespace sspmap::backends::lava
