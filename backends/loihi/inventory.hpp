#pragma once

#include "backends/loihi/image.hpp"
#include "backends/resources.hpp"

namespace sspmap::backends::loihi {

/// Recounts every hardware limit from the image alone, without the packer's bookkeeping.
[[nodiscard]] Inventory inventory(const Image& image);

} // namespace sspmap::backends::loihi
