#include "mapping/spinnaker/tables.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <memory>

namespace sspmap::mapping::spinnaker {
namespace {

/// The longest prefix that some branches share.
struct Prefix {
    std::uint32_t key = 0;
    std::uint32_t mask = 0;
    bool straight = false;
    std::vector<std::uint32_t> best_routes; ///< rising; to inherit any of these saves an entry below
    std::unique_ptr<Prefix> low;
    std::unique_ptr<Prefix> high;
};

std::unique_ptr<Prefix> prefix_tree(std::span<const Branch> branches) {
    const RouteEntry& first = branches.front().entry;
    if (branches.size() == 1) {
        return std::make_unique<Prefix>(Prefix{first.key, first.mask, branches[0].straight, {first.route}});
    }
    const std::uint32_t split = std::bit_floor(first.key ^ branches.back().entry.key);
    const auto middle = std::ranges::partition_point(
        branches, [&](const Branch& one) { return (one.entry.key & split) == 0; });
    auto prefix = std::make_unique<Prefix>();
    prefix->mask = ~(2 * split - 1);
    prefix->key = first.key & prefix->mask;
    prefix->low = prefix_tree({branches.begin(), middle});
    prefix->high = prefix_tree({middle, branches.end()});
    prefix->straight = prefix->low->straight && prefix->high->straight;
    const auto routes = std::back_inserter(prefix->best_routes);
    std::ranges::set_intersection(prefix->low->best_routes, prefix->high->best_routes, routes);
    if (prefix->best_routes.empty()) {
        std::ranges::set_union(prefix->low->best_routes, prefix->high->best_routes, routes);
    }
    return prefix;
}

/// Longer prefixes go first, so that they win.
void add_entries(const Prefix& prefix, std::optional<std::uint32_t> inherited,
                 std::vector<RouteEntry>& table) {
    if (!inherited && prefix.straight) {
        return;
    }
    const bool leave_open = !inherited && prefix.low && (prefix.low->straight || prefix.high->straight);
    const bool served =
        leave_open || (inherited && std::ranges::binary_search(prefix.best_routes, *inherited));
    const std::optional<std::uint32_t> route = served ? inherited : prefix.best_routes.front();
    if (prefix.low) {
        add_entries(*prefix.low, route, table);
        add_entries(*prefix.high, route, table);
    }
    if (!served) {
        table.push_back({prefix.key, prefix.mask, *route});
    }
}

} // namespace

std::optional<std::uint32_t> look_up(std::span<const RouteEntry> table, std::uint32_t key) {
    const auto match =
        std::ranges::find_if(table, [&](const RouteEntry& entry) { return (key & entry.mask) == entry.key; });
    return match == table.end() ? std::nullopt : std::optional(match->route);
}

std::vector<RouteEntry> compress(std::span<const Branch> branches) {
    std::vector<RouteEntry> merged;
    if (!branches.empty()) {
        add_entries(*prefix_tree(branches), std::nullopt, merged);
    }
    // A merged entry can cover branches that needed none, so merging does not always win.
    std::vector<RouteEntry> plain;
    for (const Branch& branch : branches) {
        if (!branch.straight) {
            plain.push_back(branch.entry);
        }
    }
    return plain.size() < merged.size() ? plain : merged;
}

} // namespace sspmap::mapping::spinnaker
