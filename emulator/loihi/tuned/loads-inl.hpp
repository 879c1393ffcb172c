// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_LOADS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_LOADS_INL
#undef SSPMAP_LOIHI_LOADS_INL
#else
#define SSPMAP_LOIHI_LOADS_INL
#endif

#include <algorithm>
#include <array>
#include <numeric>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

/// One number for each step of a batch. Vectors here run along time.
struct alignas(64) ByStep {
    std::array<std::uint32_t, Batch::longest> steps{};
};

inline void charge_route(Tally& tally, const Route& route, const ByStep& spikes, std::size_t steps) {
    const Counts counts;
    for (const Charge charge : route.charges) {
        Ticks* const ticks = &tally.ticks[std::size_t{charge.counter} * Batch::longest];
        for (std::size_t step = 0; step < steps; step += hn::Lanes(counts)) {
            const auto added = hn::Mul(hn::Load(counts, &spikes.steps[step]), hn::Set(counts, charge.ticks));
            hn::Store(hn::Add(hn::Load(counts, ticks + step), added), counts, ticks + step);
        }
    }
}

inline void count_mixed_word(Tally& tally, const Word& word, const Bits* sent, std::size_t steps,
                             Meter& meter) {
    // Source by source, so that the loop over a route's charges keeps its length for a while.
    std::array<Bits, word_lanes> steps_sent{};
    Bits senders = 0;
    for (std::size_t step = 0; step < steps; ++step) {
        senders |= sent[step];
        for (Bits left = sent[step]; left != 0; left &= left - 1) {
            steps_sent[std::countr_zero(left)] |= Bits{1} << step;
        }
    }
    for (; senders != 0; senders &= senders - 1) {
        const int lane = std::countr_zero(senders);
        const std::uint32_t route = meter.routes().id_of(word.first_source + lane);
        const std::span<const Charge> charges = meter.routes().all()[route].charges;
        meter.spikes_by_route()[route] += std::popcount(steps_sent[lane]);
        for (Bits left = steps_sent[lane]; left != 0; left &= left - 1) {
            Ticks* const ticks = tally.ticks.data() + std::countr_zero(left);
            for (const Charge charge : charges) {
                ticks[std::size_t{charge.counter} * Batch::longest] += charge.ticks;
            }
        }
    }
}

inline void count(Tally& tally, const Layout& layout, const History& history, Batch batch, Meter& meter) {
    for (auto members = tally.members.begin(); members != tally.members.end();) {
        const std::uint32_t route = members->route;
        ByStep spikes;
        std::int64_t total = 0;
        for (; members != tally.members.end() && members->route == route; ++members) {
            const Bits* const sent = history.bits(members->word) + batch.first_slot;
            const Bits mask = members->mask;
#pragma GCC unroll 4
            for (std::size_t step = 0; step < batch.steps; ++step) {
                const int count = std::popcount(sent[step] & mask);
                spikes.steps[step] += count;
                total += count;
            }
        }
        if (total > 0) {
            meter.spikes_by_route()[route] += total;
            charge_route(tally, meter.routes().all()[route], spikes, batch.steps);
        }
    }
    for (const std::uint32_t word : tally.mixed_words) {
        count_mixed_word(tally, layout.words[word], history.bits(word) + batch.first_slot, batch.steps,
                         meter);
    }
}

inline void find_loads(std::span<Tally> tallies, const Routes& routes, std::span<StepLoad> loads) {
    const Counts counts;
    const auto take = [&](std::size_t core, Pipeline pipeline, std::size_t step) HWY_ATTR {
        const std::size_t counter = core * Pipelines + pipeline;
        auto sum = hn::Set(counts, routes.idle_ticks()[counter]);
        for (Tally& tally : tallies) {
            Ticks* const ticks = &tally.ticks[counter * Batch::longest + step];
            sum = hn::Add(sum, hn::Load(counts, ticks));
            hn::Store(hn::Zero(counts), counts, ticks);
        }
        return sum;
    };
    ByStep between_cores, with_host, from_host, to_host;
    const auto raise = [&](ByStep& most, std::size_t step, auto sending, auto receiving) HWY_ATTR {
        const auto before = hn::Load(counts, &most.steps[step]);
        hn::Store(hn::Max(before, hn::Max(sending, receiving)), counts, &most.steps[step]);
    };
    for (std::size_t core = 0; core < routes.cores(); ++core) {
        for (std::size_t step = 0; step < loads.size(); step += hn::Lanes(counts)) {
            const auto sending = take(core, Sending, step);
            const auto receiving = take(core, Receiving, step);
            raise(between_cores, step, sending, receiving);
            raise(with_host, step, hn::Add(sending, take(core, HostSending, step)),
                  hn::Add(receiving, take(core, HostReceiving, step)));
        }
    }
    for (std::size_t step = 0; step < loads.size(); step += hn::Lanes(counts)) {
        hn::Store(take(routes.cores(), HostSending, step), counts, &from_host.steps[step]);
        hn::Store(take(routes.cores(), HostReceiving, step), counts, &to_host.steps[step]);
    }
    for (std::size_t step = 0; step < loads.size(); ++step) {
        loads[step] = {between_cores.steps[step], with_host.steps[step], from_host.steps[step],
                       to_host.steps[step]};
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
