#pragma once

#include <functional>

#include "backends/spinnaker/image.hpp"
#include "frontend/support/folder.hpp"
#include "nef/device.hpp"

namespace sspmap::backends::spinnaker {

inline constexpr const char* loader_file = "run_spinnaker.py";
inline constexpr const char* recording_file = "recording.npy";

/// Writes the configuration, the kernel, the loader, and every request that `job` makes of the device that
/// it is given. That device answers with zeros. A build with no kernel gives a UserError.
void write_export(const Image& image, const std::function<void(nef::Device&)>& job, FolderWriter& folder);

} // namespace sspmap::backends::spinnaker
