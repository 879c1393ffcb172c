#include "backends/spinnaker/inventory.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "backends/spinnaker/costs.hpp"
#include "backends/spinnaker/parts.hpp"
#include "backends/spinnaker/traffic.hpp"

namespace sspmap::backends::spinnaker {
namespace {

using mapping::spinnaker::Fabric;

void note(Resource& resource, std::int64_t used, const std::string& where) {
    if (used > resource.used || resource.where.empty()) {
        resource.used = used;
        resource.where = where;
    }
}

double fullness(std::int64_t used, std::int64_t available) {
    return static_cast<double>(used) / static_cast<double>(available);
}

/// Adds the core's neurons and weights to the totals.
CoreSite count_core(const Core& core, Inventory& inventory) {
    CoreSite site{.x = core.chip.x, .y = core.chip.y, .slot = core.number};
    std::map<std::uint32_t, std::int64_t> neurons_by_owner;
    for (const kernel::Group& group : core.memory[&kernel::Header::groups]) {
        const std::int64_t neurons = std::int64_t{group.ensembles} * group.neurons;
        site.neurons += neurons;
        neurons_by_owner[group.owner] += neurons;
        inventory.neurons_by_owner[group.owner] += neurons;
        inventory.synapses += neurons * (group.inputs + group.outputs);
    }
    const kernel::Header& header = core.memory.header();
    inventory.synapses += header.row_weights.count + header.learned_weights.count;
    inventory.neurons += site.neurons;
    site.main_owner =
        std::ranges::max_element(neurons_by_owner, {}, [](const auto& entry) { return entry.second; })->first;
    return site;
}

void add_cores(const Image& image, std::int64_t tick_cycles, Inventory& inventory) {
    Resource memory{.name = "data memory bytes", .available = kernel::most_image_bytes};
    Resource cycles{.name = "cycles in a tick", .available = tick_cycles};
    std::map<ChipAt, int> chips;
    for (const Core& core : image.cores) {
        const std::string where = fmt::format("{} core {}", to_string(core.chip), core.number);
        const std::int64_t bytes = core.memory.header().bytes;
        const std::int64_t busy = core_cycles(core).total();
        note(memory, bytes, where);
        note(cycles, busy, where);
        CoreSite site = count_core(core, inventory);
        site.chip = chips.try_emplace(core.chip, chips.size()).first->second;
        site.fullness = std::max(fullness(bytes, memory.available), fullness(busy, tick_cycles));
        inventory.cores.push_back(site);
    }
    inventory.chips = std::ssize(chips);
    std::int64_t cores = 0;
    for (const ChipAt chip : reachable_chips(image.machine)) {
        cores += std::ssize(cores_of(image.machine, chip));
    }
    inventory.resources = {{"cores", std::ssize(image.cores), cores, "the machine"}, memory, cycles};
}

void add_routers(const Image& image, std::int64_t tick_cycles, Inventory& inventory) {
    const Traffic traffic = trace_traffic(image);
    Resource entries{.name = "routing entries", .available = mapping::spinnaker::routing_entries};
    Resource link{.name = "packets on a link in a tick", .available = tick_cycles / Fabric::link_cycles};
    Resource wait{.name = "cycles that a packet waits", .available = Fabric::timeout_cycles};
    for (const Router& router : image.routers) {
        note(entries, std::ssize(router.table), to_string(router.chip));
    }
    for (const auto& [chip, counters] : traffic.routers) {
        note(link, std::ranges::max(counters.sent_by_link), to_string(chip));
        note(wait, counters.longest_wait_cycles, to_string(chip));
    }
    const Resource arrival{"cycles until the last packet", traffic.last_arrival_cycles, tick_cycles,
                           "the machine"};
    inventory.resources.insert(inventory.resources.end(), {entries, link, wait, arrival});
}

} // namespace

Inventory inventory(const Image& image) {
    const std::int64_t tick_cycles = image.tick_us * mapping::spinnaker::cycles_per_us;
    Inventory inventory{.neurons_by_owner = std::vector<std::int64_t>(image.owners.size())};
    add_cores(image, tick_cycles, inventory);
    add_routers(image, tick_cycles, inventory);
    return inventory;
}

} // namespace sspmap::backends::spinnaker
