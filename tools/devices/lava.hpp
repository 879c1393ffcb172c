#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "backends/loihi/image.hpp"
#include "frontend/support/folder.hpp"
#include "tools/devices/drive.hpp"

namespace sspmap::devices {

struct LavaOptions {
    bool on_loihi2 = false;    ///< a board, through Intel's extension, rather than Lava's CPU models
    std::string python;        ///< empty: the interpreter named by SSPMAP_PYTHON, or else python3
    double stall_seconds = 60; ///< Lava is stopped after this long without progress
    std::function<void(std::int64_t step, std::int64_t steps)> on_progress;
    /// Told where a board first differs from the emulator. On the CPU a difference is an error.
    std::function<void(const std::string&)> warn;
};

/// Writes a folder that runs in Lava with nothing of sspmap installed: the network, the stimulus that
/// `drive` sends, the spikes that the emulator gives for it, and a loader. The caller commits the folder.
/// With an empty `drive`, or one that runs no steps, the stimulus is a short test pattern.
void export_lava(const backends::loihi::Image& image, const Drive& drive, FolderWriter& folder);

/// Exports to a temporary folder, runs the loader, and opens its recording. The caller then runs the same
/// job on the result. Throws if Lava is missing, stalls, dies, or differs from the emulator.
[[nodiscard]] std::unique_ptr<nef::Device> run_lava(const backends::loihi::Image& image, const Drive& drive,
                                                    const LavaOptions& options);

/// Replays the recording of a Lava or NIR export. One made from another configuration or stimulus is a
/// UserError. The image must outlive the result.
[[nodiscard]] std::unique_ptr<nef::Device> open_lava_recording(const backends::loihi::Image& image,
                                                               const std::filesystem::path& file);

} // namespace sspmap::devices
