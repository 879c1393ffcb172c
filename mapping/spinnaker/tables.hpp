#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mapping/spinnaker/machine.hpp"

namespace sspmap::mapping::spinnaker {

/// A packet whose key, under the mask, equals `key` goes to link l for bit l of the route, and to core p for
/// bit 6 + p.
struct RouteEntry {
    std::uint32_t key = 0;
    std::uint32_t mask = 0;
    std::uint32_t route = 0;

    bool operator==(const RouteEntry&) const = default;
};

[[nodiscard]] constexpr std::uint32_t to_core(int core) {
    return 1U << (link_count + core);
}

/// Where one multicast tree crosses a chip.
struct Branch {
    RouteEntry entry;
    bool straight = false; ///< in by one link and out by the opposite, which needs no entry
};

struct Router {
    ChipAt chip;
    std::vector<RouteEntry> table; ///< the first match wins
    std::vector<Branch> branches;  ///< the same routes before compression
};

[[nodiscard]] std::optional<std::uint32_t> look_up(std::span<const RouteEntry> table, std::uint32_t key);

/// A short table that routes every key of the branches as they do. Other keys never come, and may go
/// anywhere. The branches must be disjoint prefixes, in rising order of key.
/// This is the optimal prefix-table construction of Draves, King, Venkatachary and Zill (INFOCOM 1999).
[[nodiscard]] std::vector<RouteEntry> compress(std::span<const Branch> branches);

} // namespace sspmap::mapping::spinnaker
