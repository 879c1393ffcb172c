#pragma once

#include <cstdint>
#include <vector>

#include "emulator/loihi/routes.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Cores that run through a batch together. Each share is for one thread, and the shares keep in step.
struct Part {
    std::vector<std::vector<std::uint32_t>> shares;
    double step_ns = 0; ///< a rough guess at the time to emulate one step
};

/// Parts that take input only from themselves and from earlier stages.
using Stage = std::vector<Part>;

/// Orders the cores along the flow of spikes. Cores in a loop form one part, which is shared out if it is
/// large. Small parts of a stage are joined, up to what stays in the first-level cache.
[[nodiscard]] std::vector<Stage> partition(const Routes& routes, int threads);

} // namespace sspmap::emulator::loihi::tuned
