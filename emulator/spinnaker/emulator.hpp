#pragma once

#include <memory>

#include "backends/spinnaker/image.hpp"
#include "emulator/chip.hpp"

namespace sspmap::emulator::spinnaker {

/// Runs the kernel's own arithmetic on the host, and counts the cycles that the ARM cores would take.
/// The chip keeps no reference to the image.
[[nodiscard]] std::unique_ptr<Chip> make_emulator(const backends::spinnaker::Image& image,
                                                  const Options& options);

} // namespace sspmap::emulator::spinnaker
