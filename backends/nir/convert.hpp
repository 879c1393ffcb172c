#pragma once

#include "backends/loihi/image.hpp"
#include "backends/nir/graph.hpp"

namespace sspmap::backends::nir {

/// The network as CubaLIF, Delay and Linear nodes, whose forward Euler steps are the chip's update without
/// its rounding. Graded neurons, learning, and weights too large to store dense are UserErrors.
[[nodiscard]] Graph convert(const loihi::Image& image);

} // namespace sspmap::backends::nir
