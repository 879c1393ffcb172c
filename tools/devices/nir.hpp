#pragma once

#include "backends/loihi/image.hpp"
#include "frontend/support/folder.hpp"
#include "tools/devices/drive.hpp"

namespace sspmap::devices {

/// Writes model.nir and, unless `drive` is empty, the stimulus that it sends and a script to run it. A
/// network that NIR cannot hold is a UserError. The caller commits the folder.
void export_nir(const backends::loihi::Image& image, const Drive& drive, FolderWriter& folder);

} // namespace sspmap::devices
