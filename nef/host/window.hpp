#pragma once

#include <span>
#include <vector>

namespace sspmap::nef {

/// Weights that sum to 1, for averaging a probe. A parabola lets through the least sigma-delta noise.
/// With a `period`, anything that repeats at that period averages out exactly; `steps` is then at least that.
[[nodiscard]] std::vector<double> tapered_window(int steps, int period = 1);

/// The variance that a window leaves of a sigma-delta code whose spikes are worth 1.
[[nodiscard]] double noise_gain(std::span<const double> window);

} // namespace sspmap::nef
