#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "backends/loihi/image.hpp"
#include "emulator/chip.hpp"
#include "tools/devices/drive.hpp"

namespace sspmap::devices {

struct EmulatedJob {
    std::vector<std::int64_t> stretches; ///< the steps between one rewriting of learned weights and the next
    emulator::Usage usage;
};

/// Refuses to export a model that the compiler has folded away.
void require_neurons(const backends::loihi::Image& image);

/// Runs a job on the emulator, and streams what the host sent and what the neurons sent to event files.
/// A job of no steps goes on to a short test pattern.
EmulatedJob emulate_job(const backends::loihi::Image& image, const Drive& drive,
                        const std::filesystem::path& stimulus, const std::filesystem::path& expected);

} // namespace sspmap::devices
