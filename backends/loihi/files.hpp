#pragma once

#include "backends/loihi/image.hpp"
#include "frontend/support/folder.hpp"

/// The files of a Loihi configuration: loihi.json and the loihi_*.npy arrays. See docs/configuration.md.
namespace sspmap::backends::loihi {

/// Equal images give equal bytes. The caller commits the folder.
void write(const Image& image, FolderWriter& folder);

/// Checks every index and field, so that nothing that reads the image can leave its arrays.
/// A damaged or newer configuration is a UserError. Capacities are for inventory() to count.
[[nodiscard]] Image read(const FolderReader& folder);

} // namespace sspmap::backends::loihi
