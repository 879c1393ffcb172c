#pragma once

#include <cstdint>
#include <vector>

#include "emulator/loihi/tuned/sweep.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Words that go through a batch step by step. Each share is for one thread, and the shares keep in step.
struct Part {
    std::vector<std::vector<std::uint32_t>> shares;
    double step_ns = 0; ///< a rough guess at the time to emulate one step
};

/// Sweeps that take input only from earlier stages, and parts that also take it from themselves.
struct Stage {
    std::vector<Sweep> sweeps;
    std::vector<Part> parts;
};

/// Orders the words along the flow of spikes. Those in a loop form one part, which is shared out if it is
/// large, and the others are swept where that pays. Small parts are joined, up to what stays in the
/// first-level cache.
[[nodiscard]] std::vector<Stage> partition(const backends::loihi::Image& image, const Layout& layout,
                                           int threads, SweepBuilder& sweeps);

} // namespace sspmap::emulator::loihi::tuned
