// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_SYNAPSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_SYNAPSES_INL
#undef SSPMAP_LOIHI_SYNAPSES_INL
#else
#define SSPMAP_LOIHI_SYNAPSES_INL
#endif

#include <algorithm>
#include <span>
#include <utility>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

/// Long rows differ in length, so a loop over each would end in a branch that cannot be predicted, and hold
/// up the fetching of the next. The places of their items are listed end to end first, whole vectors at a
/// time.
template <typename Add>
HWY_INLINE void for_long_rows(const Fan& fan, const History& history, std::uint32_t slot, Add add) {
    constexpr std::size_t most_rows = 512;
    constexpr std::size_t most_places = 256;
    constexpr std::uint32_t usual_row = 16;
    constexpr std::size_t rows_ahead = 24;
    const hn::CappedTag<std::uint32_t, usual_row> numbers;
    std::uint32_t rows[most_rows + word_lanes + 8];
    std::uint32_t places[most_places + usual_row];
    std::size_t count = 0;
    const std::uint32_t* const firsts = fan.first_items.data();
    const Addition* const items = fan.items.data();
    const auto add_listed = [&]() HWY_ATTR {
#pragma GCC unroll 4
        for (const std::size_t place : std::span(places, count)) {
            add(items[place]);
        }
        count = 0;
    };
    const auto in_order = hn::Iota(numbers, 0);
    for (auto feed = fan.plain_feeds.begin(); feed != fan.plain_feeds.end();) {
        std::uint32_t* end = rows;
        for (; feed != fan.plain_feeds.end() && end < rows + most_rows; ++feed) {
            if (const Bits sent = history.bits(feed->word)[slot - feed->steps_back] & feed->mask; sent != 0) {
                end = list_bits(sent, feed->row_of_lane_0, end);
            }
        }
        for (const std::uint32_t* row = rows; row != end; ++row) {
            if (row + rows_ahead < end) {
                hwy::Prefetch(items + firsts[row[rows_ahead]]);
                hwy::Prefetch(items + firsts[row[rows_ahead] + 1]);
            }
            std::uint32_t first = firsts[*row];
            const std::uint32_t last = firsts[*row + 1];
            do {
                for_each_index<usual_row / hn::MaxLanes(numbers)>([&](auto at) HWY_ATTR {
                    const std::uint32_t done = at * hn::MaxLanes(numbers);
                    hn::StoreU(hn::Add(in_order, hn::Set(numbers, first + done)), numbers,
                               places + count + done);
                });
                count += std::min(last - first, usual_row);
                if (count >= most_places) {
                    add_listed();
                }
            } while (HWY_UNLIKELY((first += usual_row) < last));
        }
    }
    add_listed();
}

/// Calls `add(addition, lane)` for each source of a feed that sent something at `sent_at`.
template <typename Add>
HWY_INLINE void for_feed(const Fan& fan, const Feed& feed, const History& history, std::uint32_t sent_at,
                         Add add) {
    const std::uint32_t* const firsts = fan.first_items.data();
    const Addition* const items = fan.items.data();
    const std::uint32_t row_of_lane_0 = feed.row_of_lane_0;
    for (Bits due = history.bits(feed.word)[sent_at] & feed.mask; due != 0; due &= due - 1) {
        const std::uint32_t lane = std::countr_zero(due);
        const std::uint32_t row = row_of_lane_0 + lane;
        for (const Addition& addition : std::span(items + firsts[row], items + firsts[row + 1])) {
            add(addition, lane);
        }
    }
}

/// Calls `add(addition)` for the spikes that are due at `slot`.
template <typename Add>
HWY_INLINE void for_due_spikes(const Fan& fan, const History& history, std::uint32_t slot, Add add) {
    if (fan.long_rows) {
        for_long_rows(fan, history, slot, add);
        return;
    }
    for (const Feed& feed : fan.plain_feeds) {
        for_feed(fan, feed, history, slot - feed.steps_back,
                 [&](const Addition& each, std::uint32_t /*lane*/) HWY_ATTR { add(each); });
    }
}

/// Calls `add(addition, payload)` for the graded messages that are due at `slot`.
template <typename Add>
HWY_INLINE void for_due_payloads(const Fan& fan, const History& history, std::uint32_t slot, Add add) {
    for (const Feed& feed : fan.graded_feeds) {
        const std::int32_t* const payloads = history.payloads(feed.graded_index, slot - feed.steps_back);
        for_feed(fan, feed, history, slot - feed.steps_back,
                 [&](const Addition& each, std::uint32_t lane) HWY_ATTR { add(each, payloads[lane]); });
    }
}

HWY_NOINLINE inline void add_vectors(const Fan& fan, const std::int32_t* weights, const History& history,
                                     std::uint32_t slot, std::int32_t* inputs) {
    const auto add = [inputs](Lane target, hn::Vec<Ints> added) HWY_ATTR {
        hn::Store(hn::Add(hn::Load(Ints(), inputs + target), added), Ints(), inputs + target);
    };
    for_due_spikes(fan, history, slot, [=](const Addition& each) HWY_ATTR {
        add(each.target, hn::Load(Ints(), weights + each.weight));
    });
    for_due_payloads(fan, history, slot, [=](Addition each, std::int32_t payload) HWY_ATTR {
        add(each.target, hn::Mul(hn::Load(Ints(), weights + each.weight), hn::Set(Ints(), payload)));
    });
}

HWY_NOINLINE inline void add_points(const Fan& fan, const History& history, std::uint32_t slot,
                                    std::int32_t* inputs) {
    auto* const sums = reinterpret_cast<std::uint32_t*>(inputs); // unsigned, because they wrap around
    for_due_spikes(fan, history, slot,
                   [sums](const Addition& each) HWY_ATTR { sums[each.target] += each.weight; });
    for_due_payloads(fan, history, slot, [sums](Addition each, std::uint32_t payload) HWY_ATTR {
        sums[each.target] += each.weight * payload;
    });
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
