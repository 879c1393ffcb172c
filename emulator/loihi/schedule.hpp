#pragma once

#include <cstddef>
#include <span>

#include "emulator/loihi/mesh.hpp"
#include "emulator/loihi/routes.hpp"

namespace sspmap::emulator::loihi {

struct Schedule {
    double ticks = 0; ///< until the last core has finished
    std::size_t messages = 0;
};

/// Follows one step's messages between cores one by one, with the queues of Boyle et al. (IEEE TCAD 44(8),
/// 2025): a sender stalls while the buffers on a message's path are full, and a receiver takes messages in
/// turn. `spikes` are the neurons that fired, in rising order.
[[nodiscard]] Schedule schedule_step(std::span<const Spike> spikes, const Routes& routes, const Mesh& mesh,
                                     const Costs& costs);

} // namespace sspmap::emulator::loihi
