#pragma once

#include <cstddef>
#include <cstdint>

namespace sspmap::benchmark {

/// Steps unconnected neurons through Loihi's update in a bare vector loop, and returns their spikes. It has
/// no synapses, overflow checks or accounts, so no emulator on this processor is likely to be faster.
[[nodiscard]] std::int64_t run_bare_loop(std::size_t neurons, int steps);

/// Only adds the same events to random neurons' inputs at each step. Returns the sum of the inputs.
std::int64_t run_bare_scatter(std::uint16_t neurons, std::size_t events, int steps);

} // namespace sspmap::benchmark
