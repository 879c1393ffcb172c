#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include <doctest/doctest.h>

#include "frontend/support/random.hpp"
#include "mapping/pack.hpp"
#include "mapping/place.hpp"

using namespace sspmap;
using namespace sspmap::mapping;

namespace {

class UnitBudget final : public CoreBudget {
public:
    explicit UnitBudget(std::uint32_t capacity) : capacity_(capacity) {}

    void clear() override { used_ = 0; }
    bool fits(const Slice& slice) override { return used_ + slice.count <= capacity_; }
    bool try_add(const Slice& slice) override {
        const bool room = fits(slice);
        used_ += room ? slice.count : 0;
        return room;
    }
    void refuse(const Slice&) override { throw std::length_error("no room"); }

private:
    std::uint32_t capacity_;
    std::uint32_t used_ = 0;
};

std::vector<std::vector<std::uint32_t>> sizes(const std::vector<Item>& items, std::uint32_t capacity) {
    UnitBudget budget(capacity);
    std::vector<std::vector<std::uint32_t>> result;
    for (const std::vector<Slice>& slices : pack(items, budget)) {
        std::ranges::transform(slices, std::back_inserter(result.emplace_back()), &Slice::count);
    }
    return result;
}

/// Sites in a row, with a link each way between neighbours.
Sites row_of_sites(std::size_t count, std::uint32_t capacity) {
    return {.capacities = std::vector(count, capacity),
            .distance = [](std::uint32_t from,
                           std::uint32_t to) { return std::abs(static_cast<double>(from) - to); },
            .route =
                [](std::uint32_t from, std::uint32_t to, std::vector<std::uint32_t>& links) {
                    for (; from != to; from += from < to ? 1 : -1) {
                        links.push_back(2 * from + (from < to ? 0 : 1));
                    }
                },
            .links = 2 * count};
}

} // namespace

TEST_CASE("items stay whole unless cutting saves a core") {
    using Sizes = std::vector<std::vector<std::uint32_t>>;
    CHECK(sizes({{7, 7}, {7, 7}}, 10) == Sizes{{7}, {7}});
    CHECK(sizes({{7, 7}, {6, 6}, {7, 7}}, 10) == Sizes{{7, 3}, {3, 7}});
    CHECK(sizes({{12, 12}}, 10) == Sizes{{6}, {6}});
    CHECK(sizes({}, 10).empty());
    CHECK_THROWS_AS(sizes({{1, 1}}, 0), std::length_error);
}

TEST_CASE("every unit is packed once and in order, on the fewest cores") {
    Random random(1);
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<Item> items(1 + random.below(30));
        std::uint32_t total = 0;
        for (Item& item : items) {
            item = {static_cast<std::uint32_t>(random.below(40)), random.uniform(0, 100)};
            total += item.units;
        }
        UnitBudget budget(25);
        const Packing packing = pack(items, budget);
        CHECK(packing.size() == (total + 24) / 25);
        std::vector<std::uint32_t> packed(items.size());
        for (const std::vector<Slice>& slices : packing) {
            budget.clear();
            for (const Slice& slice : slices) {
                CHECK(budget.try_add(slice));
                CHECK(slice.first == packed[slice.item]);
                packed[slice.item] += slice.count;
            }
        }
        CHECK(std::ranges::equal(packed, items, {}, {}, &Item::units));
    }
}

TEST_CASE("work is evened out over the cores") {
    const auto cores = sizes(std::vector<Item>(41, {10, 1}), 100);
    REQUIRE(cores.size() == 5);
    CHECK(std::ranges::max(cores, {}, &std::vector<std::uint32_t>::size).size() == 9);
}

TEST_CASE("placement finds hidden groups, and fills no site past its capacity") {
    std::vector<std::uint32_t> cores(32);
    std::iota(cores.begin(), cores.end(), 0U);
    Random(2).shuffle(std::span(cores));
    std::vector<Flow> flows;
    for (std::uint32_t from = 0; from < 32; ++from) {
        for (std::uint32_t to = from / 4 * 4; to < from; ++to) {
            flows.push_back({cores[from], cores[to], 1});
        }
    }
    const Sites sites = row_of_sites(20, 4);
    const std::vector<std::uint32_t> chosen = place(32, flows, sites);
    double hops = 0;
    for (const Flow& flow : flows) {
        hops += sites.distance(chosen[flow.from], chosen[flow.to]);
    }
    CHECK(hops == 0);
    for (std::uint32_t site = 0; site < 8; ++site) {
        CHECK(std::ranges::count(chosen, site) == 4);
    }
    CHECK(place(32, flows, sites) == chosen);
}

TEST_CASE("the core that talks most with the host sits nearest to it") {
    const std::vector<Flow> flows{{host, 4, 10}, {3, host, 5}};
    const std::vector<std::uint32_t> chosen = place(5, flows, row_of_sites(5, 1));
    CHECK(chosen[4] == 0);
    CHECK(chosen[3] == 1);
    CHECK_THROWS_AS((void)place(6, flows, row_of_sites(5, 1)), std::invalid_argument);
}

TEST_CASE("among placements with routes of equal length, the one that shares no link is chosen") {
    Sites sites = row_of_sites(4, 1);
    sites.distance = [](std::uint32_t, std::uint32_t) { return 1.0; };
    const std::vector<std::uint32_t> chosen = place(4, std::vector<Flow>{{0, 2, 1}, {1, 3, 1}}, sites);
    CHECK(chosen[0] / 2 == chosen[2] / 2);
    CHECK(chosen[1] / 2 == chosen[3] / 2);
}
