#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

/// Placement for any chip: the target gives its geometry, and this searches.
namespace sspmap::mapping {

/// Stands for the host at either end of a flow.
inline constexpr std::uint32_t host = std::numeric_limits<std::uint32_t>::max();

/// Messages in one step from one core to another, on any scale. A pair may appear more than once.
struct Flow {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    double messages = 0;
};

/// The routers that cores can sit at: Loihi's tiles, or SpiNNaker's chips.
struct Sites {
    /// Cores that each site can take. Sites fill in this order at first, so list near ones together.
    std::vector<std::uint32_t> capacities;
    std::uint32_t host_site = 0;
    /// The cost of one message between two sites, the same both ways.
    std::function<double(std::uint32_t, std::uint32_t)> distance;
    /// Optional: appends the links, each below `links`, that a message crosses. The busiest are then
    /// relieved.
    std::function<void(std::uint32_t, std::uint32_t, std::vector<std::uint32_t>&)> route;
    std::size_t links = 0;
};

/// The site of each core, chosen to cut the sum of messages times distance. Only the first sites that
/// together hold all the cores are used, and there must be enough. Equal inputs give equal results, in
/// near-linear time.
[[nodiscard]] std::vector<std::uint32_t> place(std::size_t cores, std::span<const Flow> flows,
                                               const Sites& sites);

} // namespace sspmap::mapping
