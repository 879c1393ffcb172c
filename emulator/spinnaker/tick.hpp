#pragma once

#include <cstdint>

#include "backends/spinnaker/image.hpp"

namespace sspmap::emulator::spinnaker {

/// Runs the kernel's tick on one core, with the widest vectors that this processor has. `payloads` holds
/// every line's, or is null if they are as at the last tick. Adds each group's spikes to `spikes`.
void run_tick(backends::spinnaker::Core& core, const std::int32_t* payloads, std::int64_t* spikes);

} // namespace sspmap::emulator::spinnaker
