// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_SYNAPSES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_SYNAPSES_INL
#undef SSPMAP_LOIHI_SYNAPSES_INL
#else
#define SSPMAP_LOIHI_SYNAPSES_INL
#endif

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "backends/loihi/probe_reader.hpp"
#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

/// Writes `first` plus the place of each set bit, and perhaps a few numbers more. Returns the end of the real
/// ones.
HWY_INLINE std::uint32_t* list_bits(Bits bits, std::uint32_t first, std::uint32_t* list) {
    // Several at a time, because the end of a loop over the bits is a branch that cannot be predicted.
    constexpr int stride = 8;
    std::uint32_t* const end = list + std::popcount(bits);
    for (; list < end; list += stride) {
#pragma GCC unroll 8
        for (int at = 0; at < stride; ++at) {
            list[at] = first + std::countr_zero(bits);
            bits &= bits - 1;
        }
    }
    return end;
}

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
    constexpr std::size_t list_length = 512;
    std::uint32_t rows[list_length + word_lanes];
    for (auto feed = fan.plain_feeds.begin(); feed != fan.plain_feeds.end();) {
        std::uint32_t* end = rows;
        for (; feed != fan.plain_feeds.end() && end < rows + list_length; ++feed) {
            const Bits due =
                history.bits(feed->word)[history.slot_before(slot, feed->steps_back)] & feed->mask;
            end = list_bits(due, feed->row_of_lane_0, end);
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

/// Sums wrap around, so they are unsigned.
template <typename Sum>
HWY_INLINE void add_points(const Fan<Point>& points, const History& history, std::uint32_t slot, Sum* sums) {
    for_each_due(points, history, slot, [sums](const Point& point, std::int32_t payload) HWY_ATTR {
        sums[point.target] += static_cast<Sum>(point.weight) * static_cast<Sum>(payload);
    });
}

HWY_NOINLINE inline void deliver(const Group& group, const std::int32_t* all_weights, const History& history,
                                 std::uint32_t slot, std::int32_t* inputs) {
    for_each_due(group.runs, history, slot, [=](const Run run, auto payload) HWY_ATTR {
        const Ints ints;
        const std::int32_t* const weights = all_weights + run.first_weight;
        std::int32_t* const sums = inputs + run.target;
        std::size_t at = 0;
        do {
            auto added = hn::Load(ints, weights + at);
            if constexpr (std::is_integral_v<decltype(payload)>) {
                added = hn::Mul(added, hn::Set(ints, payload));
            }
            hn::Store(hn::Add(hn::Load(ints, sums + at), added), ints, sums + at);
            at += hn::Lanes(ints);
        } while (at < run.length);
    });
    add_points(group.points, history, slot, reinterpret_cast<std::uint32_t*>(inputs));
}

inline void read(const Readout& readout, const History& history, Batch batch, float* trace,
                 std::size_t probes) {
    std::array<std::uint64_t, Readout::most_probes> sums{};
    for (std::uint32_t step = 0; step < batch.steps; ++step) {
        add_points(readout.points, history, batch.first_slot + step, sums.data());
        float* const values = trace + step * probes + readout.first_probe;
        for (std::size_t probe = 0; probe < readout.scales.size(); ++probe) {
            const auto sum = static_cast<std::int64_t>(std::exchange(sums[probe], 0));
            values[probe] = backends::loihi::probe_value(sum, readout.scales[probe]);
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
