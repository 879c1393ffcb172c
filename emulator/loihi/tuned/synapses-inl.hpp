// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_SYNAPSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_SYNAPSES_INL
#undef SSPMAP_LOIHI_SYNAPSES_INL
#else
#define SSPMAP_LOIHI_SYNAPSES_INL
#endif

#include <type_traits>

#include <hwy/cache_control.h>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

/// Calls `apply(item, payload)` for each item of each source whose message is due at `slot`.
template <typename Item, typename Apply>
HWY_INLINE void for_each_due(const Fan<Item>& fan, const History& history, std::uint32_t slot, Apply apply) {
    const std::uint32_t* const firsts = fan.first_items.data();
    const Item* const items = fan.items.data();
    const auto apply_row = [&](std::size_t row, auto payload) HWY_ATTR {
        for (const Item *item = items + firsts[row], *end = items + firsts[row + 1]; item != end; ++item) {
            apply(*item, payload);
        }
    };
    constexpr std::size_t list_length = 128;
    constexpr std::size_t bytes_in_cache = 1 << 17;
    std::uint32_t rows[list_length + word_lanes];
    for (auto feed = fan.plain_feeds.begin(); feed != fan.plain_feeds.end();) {
        std::uint32_t* end = rows;
        for (; feed != fan.plain_feeds.end() && end < rows + list_length; ++feed) {
            const Bits due =
                history.bits(feed->word)[history.slot_before(slot, feed->steps_back)] & feed->mask;
            end = list_bits(due, feed->row_of_lane_0, end);
        }
        if (fan.items.size() * sizeof(Item) > bytes_in_cache) {
            for (const std::uint32_t* row = rows; row != end; ++row) {
                hwy::Prefetch(items + firsts[*row]);
                hwy::Prefetch(items + firsts[*row + 1] - 1);
            }
        }
        for (const std::uint32_t* row = rows; row != end; ++row) {
            apply_row(*row, std::integral_constant<std::int32_t, 1>());
        }
    }
    for (const Feed& feed : fan.graded_feeds) {
        const std::uint32_t sent_at = history.slot_before(slot, feed.steps_back);
        const std::int32_t* const payloads = history.payloads(feed.graded_index, sent_at);
        for (Bits due = history.bits(feed.word)[sent_at] & feed.mask; due != 0; due &= due - 1) {
            const std::uint32_t lane = std::countr_zero(due);
            apply_row(feed.row_of_lane_0 + lane, payloads[lane]);
        }
    }
}

HWY_INLINE void add_lookups(std::span<const Lookup> lookups, const std::int32_t* weights,
                            const History& history, std::uint32_t slot, std::int32_t* inputs) {
    const Ints ints;
    const Bits* const sent = history.bits(0) + history.slot_before(slot, 1);
    const std::size_t stride = history.stride();
    for (const Lookup& lookup : lookups) {
        const std::size_t length = lookup.length;
        const auto row_of = [&](const Lookup::Table& table) HWY_ATTR {
            return weights + table.first_weight +
                   (sent[table.word * stride] >> table.shift & table.mask) * length;
        };
        const std::int32_t* const first = row_of(lookup.tables[0]);
        const std::int32_t* const second = row_of(lookup.tables[1]);
        std::int32_t* const sums = inputs + lookup.target;
#pragma GCC unroll 2
        for (std::size_t at = 0; at < length; at += hn::Lanes(ints)) {
            const auto added = hn::Add(hn::Load(ints, first + at), hn::Load(ints, second + at));
            hn::Store(hn::Add(hn::Load(ints, sums + at), added), ints, sums + at);
        }
    }
}

HWY_NOINLINE inline void deliver(const Group& group, const std::int32_t* all_weights, const History& history,
                                 std::uint32_t slot, std::int32_t* inputs) {
    add_lookups(group.lookups, all_weights, history, slot, inputs);
    for_each_due(group.runs, history, slot, [=](const Run run, auto payload) HWY_ATTR {
        const Ints ints;
        const std::int32_t* const weights = all_weights + run.first_weight;
        std::int32_t* const sums = inputs + run.target;
        std::size_t at = 0;
#pragma GCC unroll 1
        do {
            auto added = hn::Load(ints, weights + at);
            if constexpr (std::is_integral_v<decltype(payload)>) {
                added = hn::Mul(added, hn::Set(ints, payload));
            }
            hn::Store(hn::Add(hn::Load(ints, sums + at), added), ints, sums + at);
            at += hn::Lanes(ints);
        } while (at < run.length);
    });
    // Unsigned, because sums wrap around.
    for_each_due(group.points, history, slot,
                 [sums = reinterpret_cast<std::uint32_t*>(inputs)](const Point point, std::uint32_t payload)
                     HWY_ATTR { sums[point.target] += point.weight * payload; });
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
