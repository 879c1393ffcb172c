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

template <typename Item>
HWY_INLINE std::span<const Item> row_of(const Fan<Item>& fan, std::uint32_t row) {
    return {fan.items.data() + fan.first_items[row], fan.items.data() + fan.first_items[row + 1]};
}

/// Calls `take(rows)` with lists of the rows whose spikes are due at `slot`.
template <typename Take>
HWY_INLINE void for_due_spikes(std::span<const Feed> feeds, const History& history, std::uint32_t slot,
                               Take take) {
    constexpr std::size_t list_length = 128;
    std::uint32_t rows[list_length + word_lanes];
    for (auto feed = feeds.begin(); feed != feeds.end();) {
        std::uint32_t* end = rows;
        for (; feed != feeds.end() && end < rows + list_length; ++feed) {
            const Bits due =
                history.bits(feed->word)[history.slot_before(slot, feed->steps_back)] & feed->mask;
            end = list_bits(due, feed->row_of_lane_0, end);
        }
        take(std::span<const std::uint32_t>(rows, end));
    }
}

/// Calls `take(row, payload)` for each graded message that is due at `slot`.
template <typename Take>
HWY_INLINE void for_due_payloads(std::span<const Feed> feeds, const History& history, std::uint32_t slot,
                                 Take take) {
    for (const Feed feed : feeds) {
        const std::uint32_t sent_at = history.slot_before(slot, feed.steps_back);
        const std::int32_t* const payloads = history.payloads(feed.graded_index, sent_at);
        for (Bits due = history.bits(feed.word)[sent_at] & feed.mask; due != 0; due &= due - 1) {
            const std::uint32_t lane = std::countr_zero(due);
            take(feed.row_of_lane_0 + lane, payloads[lane]);
        }
    }
}

template <typename Scale>
HWY_INLINE void add_row(std::span<const Run> runs, const std::int32_t* all_weights, std::int32_t* inputs,
                        Scale scale) {
    const Ints ints;
    for (const Run run : runs) {
        const std::int32_t* const weights = all_weights + run.first_weight;
        std::int32_t* const sums = inputs + run.target;
        std::size_t at = 0;
        do {
            hn::Store(hn::Add(hn::Load(ints, sums + at), scale(hn::Load(ints, weights + at))), ints,
                      sums + at);
            at += hn::Lanes(ints);
        } while (at < run.length);
    }
}

HWY_NOINLINE inline void add_runs(const Fan<Run>& fan, const std::int32_t* weights, const History& history,
                                  std::uint32_t slot, std::int32_t* inputs) {
    for_due_spikes(fan.plain_feeds, history, slot, [&](std::span<const std::uint32_t> rows) HWY_ATTR {
        for (const std::uint32_t row : rows) {
            add_row(row_of(fan, row), weights, inputs, [](auto added) HWY_ATTR { return added; });
        }
    });
    for_due_payloads(fan.graded_feeds, history, slot, [&](std::uint32_t row, std::int32_t payload) HWY_ATTR {
        add_row(row_of(fan, row), weights, inputs,
                [=](auto added) HWY_ATTR { return hn::Mul(added, hn::Set(Ints(), payload)); });
    });
}

/// The sums are unsigned, because they wrap around.
HWY_INLINE void scatter(std::span<const Point> points, std::uint32_t* sums) {
#pragma GCC unroll 4
    for (const Point point : points) {
        sums[point.target] += point.weight;
    }
}

/// Rows differ in length, so a loop over each would end in a branch that cannot be predicted, and hold up the
/// fetching of the next. They are copied end to end first, all as if they were of the usual length.
HWY_INLINE void scatter_rows(const Fan<Point>& fan, std::span<const std::uint32_t> rows,
                             std::uint32_t* sums) {
    constexpr std::size_t room = 1024;
    constexpr std::size_t piece = 4;
    Point joined[room + Fan<Point>::longest_usual_row + piece];
    std::size_t count = 0;
    const std::size_t usual = fan.usual_row;
    for (const std::uint32_t row : rows) {
        const std::span<const Point> points = row_of(fan, row);
        if (points.size() > Fan<Point>::longest_usual_row) {
            scatter(points, sums);
            continue;
        }
        for (std::size_t at = 0, end = std::max(points.size(), usual); at < end; at += piece) {
            hwy::CopyBytes<piece * sizeof(Point)>(points.data() + at, joined + count + at);
        }
        count += points.size();
        if (count >= room) {
            scatter({joined, std::exchange(count, 0)}, sums);
        }
    }
    scatter({joined, count}, sums);
}

HWY_NOINLINE inline void add_points(const Fan<Point>& fan, const History& history, std::uint32_t slot,
                                    std::int32_t* inputs) {
    auto* const sums = reinterpret_cast<std::uint32_t*>(inputs);
    for_due_spikes(fan.plain_feeds, history, slot,
                   [&](std::span<const std::uint32_t> rows) HWY_ATTR { scatter_rows(fan, rows, sums); });
    for_due_payloads(fan.graded_feeds, history, slot, [&](std::uint32_t row, std::int32_t payload) HWY_ATTR {
        for (const Point point : row_of(fan, row)) {
            sums[point.target] += static_cast<std::uint32_t>(point.weight) * payload;
        }
    });
}

HWY_NOINLINE inline void add_lookups(std::span<const Lookup> lookups, const std::int32_t* weights,
                                     const History& history, std::uint32_t slot, std::int32_t* inputs) {
    const Ints ints;
    const Bits* const sent = history.bits(0) + history.slot_before(slot, 1);
    const std::size_t stride = history.stride();
    for (const Lookup& lookup : lookups) {
        const std::size_t length = lookup.length;
        const auto pick = [&](const Lookup::Table& table) HWY_ATTR {
            return weights + table.first_weight +
                   (sent[table.word * stride] >> table.shift & table.mask) * length;
        };
        const std::int32_t* const first = pick(lookup.tables[0]);
        const std::int32_t* const second = pick(lookup.tables[1]);
        std::int32_t* const sums = inputs + lookup.target;
#pragma GCC unroll 2
        for (std::size_t at = 0; at < length; at += hn::Lanes(ints)) {
            const auto added = hn::Add(hn::Load(ints, first + at), hn::Load(ints, second + at));
            hn::Store(hn::Add(hn::Load(ints, sums + at), added), ints, sums + at);
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
