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

HWY_INLINE std::span<const Addition> row_of(const Fan& fan, std::uint32_t row) {
    return {fan.items.data() + fan.first_items[row], fan.items.data() + fan.first_items[row + 1]};
}

/// Calls `add(addition)` for the spikes that are due at `slot`.
///
/// Rows differ in length, so a loop over each would end in a branch that cannot be predicted, and hold up the
/// fetching of the next. They are copied end to end first, all as if they were of the usual length.
template <typename Add>
HWY_INLINE void for_due_spikes(const Fan& fan, const History& history, std::uint32_t slot, Add add) {
    constexpr std::size_t most_rows = 128;
    constexpr std::size_t most_joined = 1024;
    constexpr std::size_t piece = 4;
    std::uint32_t rows[most_rows + word_lanes];
    Addition joined[most_joined + Fan::longest_usual_row + piece];
    std::size_t count = 0;
    const auto add_all = [add](std::span<const Addition> additions) HWY_ATTR {
#pragma GCC unroll 4
        for (const Addition addition : additions) {
            add(addition);
        }
    };
    const std::size_t usual = fan.usual_row;
    for (auto feed = fan.plain_feeds.begin(); feed != fan.plain_feeds.end();) {
        std::uint32_t* end = rows;
        for (; feed != fan.plain_feeds.end() && end < rows + most_rows; ++feed) {
            const Bits sent = history.bits(feed->word)[slot - feed->steps_back];
            end = list_bits(sent & feed->mask, feed->row_of_lane_0, end);
        }
        for (const std::uint32_t row : std::span(rows, end)) {
            const std::span<const Addition> additions = row_of(fan, row);
            if (additions.size() > Fan::longest_usual_row) {
                add_all(additions);
                continue;
            }
            for (std::size_t at = 0, copied = std::max(additions.size(), usual); at < copied; at += piece) {
                hwy::CopyBytes<piece * sizeof(Addition)>(additions.data() + at, joined + count + at);
            }
            count += additions.size();
            if (count >= most_joined) {
                add_all({joined, std::exchange(count, 0)});
            }
        }
    }
    add_all({joined, count});
}

/// Calls `add(addition, payload)` for the graded messages that are due at `slot`.
template <typename Add>
HWY_INLINE void for_due_payloads(const Fan& fan, const History& history, std::uint32_t slot, Add add) {
    const std::uint32_t* const firsts = fan.first_items.data();
    const Addition* const items = fan.items.data();
    for (const Feed feed : fan.graded_feeds) {
        const std::uint32_t sent_at = slot - feed.steps_back;
        const std::int32_t* const payloads = history.payloads(feed.graded_index, sent_at);
        for (Bits due = history.bits(feed.word)[sent_at] & feed.mask; due != 0; due &= due - 1) {
            const std::uint32_t lane = std::countr_zero(due);
            const std::uint32_t row = feed.row_of_lane_0 + lane;
            const std::int32_t payload = payloads[lane];
            for (const Addition addition : std::span(items + firsts[row], items + firsts[row + 1])) {
                add(addition, payload);
            }
        }
    }
}

HWY_NOINLINE inline void add_vectors(const Fan& fan, const std::int32_t* weights, const History& history,
                                     std::uint32_t slot, std::int32_t* inputs) {
    const auto add = [inputs](Lane target, hn::Vec<Ints> added) HWY_ATTR {
        hn::Store(hn::Add(hn::Load(Ints(), inputs + target), added), Ints(), inputs + target);
    };
    for_due_spikes(fan, history, slot, [=](Addition each) HWY_ATTR {
        add(each.target, hn::Load(Ints(), weights + each.weight));
    });
    for_due_payloads(fan, history, slot, [=](Addition each, std::int32_t payload) HWY_ATTR {
        add(each.target, hn::Mul(hn::Load(Ints(), weights + each.weight), hn::Set(Ints(), payload)));
    });
}

HWY_NOINLINE inline void add_points(const Fan& fan, const History& history, std::uint32_t slot,
                                    std::int32_t* inputs) {
    auto* const sums = reinterpret_cast<std::uint32_t*>(inputs); // unsigned, because they wrap around
    for_due_spikes(fan, history, slot, [sums](Addition each) HWY_ATTR { sums[each.target] += each.weight; });
    for_due_payloads(fan, history, slot, [sums](Addition each, std::uint32_t payload) HWY_ATTR {
        sums[each.target] += each.weight * payload;
    });
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
