#include "backends/loihi/placement.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/sources.hpp"
#include "mapping/place.hpp"

namespace sspmap::backends::loihi {
namespace {

/// Appends one flow for each core, or the host, among these rising sources.
void add_flows(std::span<const SourceId> rising, std::uint32_t to, const SourceMap& sources,
               std::vector<mapping::Flow>& flows) {
    for (auto first = rising.begin(); first != rising.end();) {
        const bool from_host = *first < sources.host_sources();
        const std::uint32_t from = from_host ? mapping::host : sources.core_of(*first);
        const auto end = std::lower_bound(first, rising.end(), sources.first_of(from_host ? 0 : from + 1));
        flows.push_back({from, to, static_cast<double>(end - first)});
        first = end;
    }
}

std::vector<mapping::Flow> flows_of(const Image& image) {
    const SourceMap sources(image);
    const std::vector<std::vector<SourceId>> learning = learning_axons(image, sources);
    std::vector<mapping::Flow> flows;
    for (std::uint32_t core = 0; core < image.cores.size(); ++core) {
        add_flows(image.cores[core].axon_sources, core, sources, flows);
        add_flows(learning[core], core, sources, flows);
    }
    add_flows(probed_neurons(image), mapping::host, sources, flows);
    return flows;
}

/// Links are numbered four to a router, by the direction in which they leave it.
void route(Router at, const Router& to, std::vector<std::uint32_t>& links) {
    const auto leave = [&](int direction) {
        links.push_back((at.x * chips_per_column * chip_height_tiles + at.y) * 4 + direction);
    };
    for (; at.x != to.x; at.x += at.x < to.x ? 1 : -1) {
        leave(at.x < to.x ? 0 : 1);
    }
    for (; at.y != to.y; at.y += at.y < to.y ? 1 : -1) {
        leave(at.y < to.y ? 2 : 3);
    }
}

/// The tiles of a chip in the order in which they fill. A part of one chip is a patch around the host's
/// corner, which has shorter routes than a column.
std::vector<std::int32_t> filling_order(std::int64_t cores, std::int64_t cores_per_chip) {
    std::vector<std::int32_t> order((cores_per_chip + cores_per_tile - 1) / cores_per_tile);
    std::iota(order.begin(), order.end(), 0);
    if (cores < cores_per_chip) {
        std::ranges::stable_sort(order, {}, [](std::int32_t tile) {
            const Router at = router_of({.tile = tile});
            return at.x * at.x + at.y * at.y;
        });
    }
    return order;
}

} // namespace

void place_cores(Image& image, std::int64_t cores_per_chip) {
    mapping::Sites sites;
    std::vector<CorePlace> tiles;
    std::vector<Router> routers;
    const std::vector<std::int32_t> order = filling_order(std::ssize(image.cores), cores_per_chip);
    for (std::int64_t seats = 0; seats < std::ssize(image.cores); seats += sites.capacities.back()) {
        const std::int64_t on_chip = seats % cores_per_chip;
        tiles.push_back({.chip = static_cast<std::int32_t>(seats / cores_per_chip),
                         .tile = order[on_chip / cores_per_tile]});
        routers.push_back(router_of(tiles.back()));
        sites.capacities.push_back(std::min<std::int64_t>(cores_per_tile, cores_per_chip - on_chip));
        sites.links = std::max<std::size_t>(sites.links, (routers.back().x + 1) * chips_per_column *
                                                             chip_height_tiles * 4);
    }
    sites.distance = [&](std::uint32_t from, std::uint32_t to) {
        return std::abs(routers[from].x - routers[to].x) + std::abs(routers[from].y - routers[to].y);
    };
    sites.route = [&](std::uint32_t from, std::uint32_t to, std::vector<std::uint32_t>& links) {
        route(routers[from], routers[to], links);
    };

    const std::vector<std::uint32_t> chosen = mapping::place(image.cores.size(), flows_of(image), sites);
    for (std::size_t core = 0; core < chosen.size(); ++core) {
        image.cores[core].place = tiles[chosen[core]];
        ++tiles[chosen[core]].slot;
    }
}

} // namespace sspmap::backends::loihi
