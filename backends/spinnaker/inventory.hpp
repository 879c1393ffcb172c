#pragma once

#include "backends/resources.hpp"
#include "backends/spinnaker/image.hpp"

namespace sspmap::backends::spinnaker {

/// Recounts memory, cycles, packets and routing entries, and follows every key through the tables.
[[nodiscard]] Inventory inventory(const Image& image);

} // namespace sspmap::backends::spinnaker
