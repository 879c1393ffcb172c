#pragma once

#include "backends/loihi/image.hpp"

namespace sspmap::benchmark {

/// Leaky neurons that fire by their biases, each with synapses of either sign from `fan_in` others drawn at
/// random. It has none of the structure that the emulator gains from in compiled models.
[[nodiscard]] backends::loihi::Image random_recurrent(int neurons, int fan_in);

} // namespace sspmap::benchmark
