// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_LEARNING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_LEARNING_INL
#undef SSPMAP_LOIHI_LEARNING_INL
#else
#define SSPMAP_LOIHI_LEARNING_INL
#endif

#include <algorithm>
#include <array>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

/// Adds the rows of the sources that fired to the inputs. There must be so few that their sums fit 16 bits.
HWY_INLINE void deliver(const Learning& block, std::span<const std::uint32_t> fired, std::int32_t* inputs) {
    constexpr std::size_t columns = LearnedWeights::row_multiple;
    const hn::CappedTag<std::int16_t, columns> shorts;
    const hn::Rebind<std::int8_t, decltype(shorts)> bytes;
    constexpr std::size_t each = hn::MaxLanes(shorts);
    auto* const wrapping = reinterpret_cast<std::uint32_t*>(inputs);
    const int exponent = block.weights->block().exponent;
    for (std::size_t first = 0; first < block.post.size(); first += columns) {
        hn::Vec<decltype(shorts)> held[columns / each];
        for_each_index<columns / each>([&](auto at) HWY_ATTR { held[at] = hn::Zero(shorts); });
        for (const std::uint32_t pre : fired) {
            const std::int8_t* const row = block.weights->row(pre) + first;
            for_each_index<columns / each>([&](auto at) HWY_ATTR {
                held[at] = hn::Add(held[at], hn::PromoteTo(shorts, hn::LoadU(bytes, row + at * each)));
            });
        }
        alignas(64) std::array<std::int16_t, columns> sums;
        for_each_index<columns / each>([&](auto at)
                                           HWY_ATTR { hn::Store(held[at], shorts, &sums[at * each]); });
        for (std::size_t at = 0, end = std::min(columns, block.post.size() - first); at < end; ++at) {
            wrapping[block.post[first + at]] += static_cast<std::uint32_t>(sums[at]) << exponent;
        }
    }
}

HWY_INLINE void change_rows(const Learning& block, std::span<const std::uint32_t> fired) {
    const hn::CappedTag<std::int8_t, LearnedWeights::row_multiple> bytes;
    for (std::size_t at = 0; at < block.post.size(); at += hn::Lanes(bytes)) {
        const auto changes = hn::LoadU(bytes, &block.changes[at]);
        for (const std::uint32_t pre : fired) {
            std::int8_t* const weights = block.weights->row(pre) + at;
            const auto moved = hn::SaturatedAdd(hn::LoadU(bytes, weights), changes);
            hn::StoreU(hn::Max(moved, hn::Set(bytes, -LearnedWeights::limit)), bytes, weights);
        }
    }
}

/// Does what LearnedWeights::deliver_and_learn does, for all of a block's neurons.
inline void learn(Learning& block, const History& history, std::uint32_t slot, std::int32_t* inputs) {
    constexpr std::size_t most_rows = 256;
    std::size_t count = 0;
    for (std::uint32_t pre = 0; pre < block.pre.size(); ++pre) {
        block.fired[count] = pre;
        count += history.sent(block.pre[pre], slot) ? 1 : 0;
    }
    const auto fired = std::span(block.fired).first(count);
    for (std::size_t done = 0; done < count; done += most_rows) {
        deliver(block, fired.subspan(done, std::min(most_rows, count - done)), inputs);
    }
    if (count == 0 || block.teachers.empty()) {
        return;
    }
    std::ranges::fill(block.changes, 0);
    for (const Learning::Teacher& teacher : block.teachers) {
        std::int8_t& change = block.changes[teacher.post];
        change = static_cast<std::int8_t>(change + teacher.change * history.sent(teacher.lane, slot - 1));
    }
    change_rows(block, fired);
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
