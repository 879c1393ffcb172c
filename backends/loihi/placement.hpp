#pragma once

#include <cstdint>

#include "backends/loihi/image.hpp"

namespace sspmap::backends::loihi {

/// Gives each core a place, on as few chips and tiles as hold them, so that routes are short and no link
/// carries much more than the others. Every axon counts alike.
void place_cores(Image& image, std::int64_t cores_per_chip);

} // namespace sspmap::backends::loihi
