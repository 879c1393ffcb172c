#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "backends/spinnaker/image.hpp"
#include "mapping/spinnaker/fabric.hpp"

namespace sspmap::backends::spinnaker {

/// A packet that reaches a core in every tick.
struct Delivery {
    std::uint32_t from_core = 0;
    std::uint32_t source = 0; ///< the address of its payload there
    std::uint32_t to_core = 0;
    std::uint32_t key = 0; ///< in an even tick
};

/// The packets of one tick. All ticks have the same.
struct Traffic {
    std::vector<Delivery> deliveries;
    std::map<ChipAt, mapping::spinnaker::Fabric::Counters> routers;
    std::int64_t dropped = 0; ///< by a router, or sent to a core that is not in use
    std::int64_t longest_wait_cycles = 0;
    std::int64_t last_arrival_cycles = 0;
};

/// Sends every core's packets through the routing tables, at the times that its schedule sets.
[[nodiscard]] Traffic trace_traffic(const Image& image);

} // namespace sspmap::backends::spinnaker
