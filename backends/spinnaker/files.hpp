#pragma once

#include "backends/spinnaker/image.hpp"
#include "frontend/support/folder.hpp"

namespace sspmap::backends::spinnaker {

/// The manifest's name. A compiled folder that has it is for SpiNNaker.
inline constexpr const char* manifest_name = "spinnaker.json";

void write(const Image& image, FolderWriter& folder);

/// Checks every index and offset, so that no emulator or kernel can stray on what it returns.
[[nodiscard]] Image read(const FolderReader& folder);

} // namespace sspmap::backends::spinnaker
