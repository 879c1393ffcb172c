// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_LOADS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_LOADS_INL
#undef SSPMAP_LOIHI_LOADS_INL
#else
#define SSPMAP_LOIHI_LOADS_INL
#endif

#include <algorithm>
#include <array>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

inline void charge_route(Tally& tally, const Route& route, const ByStep<std::uint32_t>& spikes,
                         std::size_t steps) {
    const Counts counts;
    for (const Charge charge : route.charges) {
        Ticks* const ticks = &tally.ticks[std::size_t{charge.counter} * Batch::longest];
#pragma GCC unroll 4
        for (std::size_t step = 0; step < steps; step += hn::Lanes(counts)) {
            const auto added = hn::Mul(hn::Load(counts, &spikes[step]), hn::Set(counts, charge.ticks));
            hn::Store(hn::Add(hn::Load(counts, ticks + step), added), counts, ticks + step);
        }
    }
}

/// Sums the table's rows of the listed lanes, and charges the sums to one step.
HWY_INLINE void charge_by_table(const Tally::Mixed& mixed, std::span<const std::uint32_t> lanes,
                                Ticks* ticks) {
    constexpr std::size_t columns = Tally::Mixed::column_step;
    constexpr std::size_t most_rows = 256; // whose sums fit 16 bits
    const hn::CappedTag<std::uint16_t, columns> shorts;
    constexpr std::size_t each = hn::MaxLanes(shorts);
    const std::size_t width = mixed.columns.size();
    for (std::size_t done = 0; done < lanes.size(); done += most_rows) {
        for (std::size_t first = 0; first < width; first += columns) {
            hn::Vec<decltype(shorts)> held[columns / each];
            for_each_index<columns / each>([&](auto at) HWY_ATTR { held[at] = hn::Zero(shorts); });
            const std::uint8_t* const table = &mixed.table[first];
#pragma GCC unroll 2
            for (const std::size_t lane : lanes.subspan(done, std::min(most_rows, lanes.size() - done))) {
                for_each_index<columns / each>([&](auto at) HWY_ATTR {
                    const auto digits = hn::Load(hn::Rebind<std::uint8_t, decltype(shorts)>(),
                                                 table + lane * width + at * each);
                    held[at] = hn::Add(held[at], hn::PromoteTo(shorts, digits));
                });
            }
            alignas(64) std::array<std::uint16_t, columns> sums;
            for_each_index<columns / each>([&](auto at)
                                               HWY_ATTR { hn::Store(held[at], shorts, &sums[at * each]); });
            const Tally::Mixed::Column* const own = &mixed.columns[first];
            for_each_index<columns>([&](auto at) HWY_ATTR {
                ticks[std::size_t{own[at].counter} * Batch::longest] += sums[at] * own[at].unit;
            });
        }
    }
}

inline void count_mixed(Tally& tally, const Tally::Mixed& mixed, const History& history, Batch batch,
                        Meter& meter) {
    const Routes& routes = meter.routes();
    std::uint32_t list[(Tally::Mixed::most_words + 1) * word_lanes];
    std::array<std::uint8_t, Tally::Mixed::most_words * word_lanes> spikes{};
    // Most rows are needed in a batch, and they come faster in order.
    for (std::size_t at = 0; at < mixed.table.size() && batch.steps > Batch::longest / 4; at += 64) {
        hwy::Prefetch(&mixed.table[at]);
    }
    for (std::uint32_t step = 0; step < batch.steps; ++step) {
        std::uint32_t* end = list;
        for (std::uint32_t word = 0; word < mixed.words; ++word) {
            end = list_bits(history.bits(mixed.first_word + word)[batch.first_slot + step], word * word_lanes,
                            end);
        }
        const std::span<const std::uint32_t> lanes(list, end);
#pragma GCC unroll 4
        for (const std::uint32_t lane : lanes) {
            ++spikes[lane];
        }
        Ticks* const ticks = tally.ticks.data() + step;
        if (!mixed.table.empty()) {
            charge_by_table(mixed, lanes, ticks);
            continue;
        }
        for (const std::uint32_t lane : lanes) {
            for (const Charge charge : routes.of(mixed.first_source + lane).charges) {
                ticks[std::size_t{charge.counter} * Batch::longest] += charge.ticks;
            }
        }
    }
    std::int64_t* const spikes_by_route = meter.spikes_by_route().data();
    for (std::uint32_t lane = 0; lane < mixed.sources; ++lane) {
        spikes_by_route[routes.id_of(mixed.first_source + lane)] += spikes[lane];
    }
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> count_bits([[maybe_unused]] Tag words, hn::Vec<Tag> bits) {
#if HWY_TARGET == HWY_SCALAR
    return hn::PopulationCount(bits);
#else
    return hn::SumsOf8(hn::PopulationCount(hn::BitCast(hn::Repartition<std::uint8_t, Tag>(), bits)));
#endif
}

/// Finds the spikes of some members at each step, and returns their total.
HWY_INLINE std::uint64_t count_spikes(std::span<const Tally::Members> all, const History& history,
                                      Batch batch, ByStep<std::uint32_t>& spikes) {
    const hn::CappedTag<Bits, 8> words;
    const hn::Rebind<std::uint32_t, decltype(words)> narrow;
    constexpr std::size_t each = hn::MaxLanes(words);
    constexpr std::size_t together = 4;
    auto total = hn::Zero(words);
    for (std::size_t first = 0; first < batch.steps; first += together * each) {
        hn::Vec<decltype(words)> counts[together];
        for_each_index<together>([&](auto at) HWY_ATTR { counts[at] = hn::Zero(words); });
        for (const Tally::Members& members : all) {
            const Bits* const sent = history.bits(members.word) + batch.first_slot + first;
            for_each_index<together>([&](auto at) HWY_ATTR {
                const auto own = hn::And(hn::LoadU(words, sent + at * each), hn::Set(words, members.mask));
                counts[at] = hn::Add(counts[at], count_bits(words, own));
            });
        }
        for_each_index<together>([&](auto at) HWY_ATTR {
            const std::size_t step = first + at * each;
            const auto real = hn::FirstN(words, batch.steps - std::min<std::size_t>(step, batch.steps));
            total = hn::Add(total, hn::IfThenElseZero(real, counts[at]));
            hn::Store(hn::TruncateTo(narrow, counts[at]), narrow, &spikes[step]);
        });
    }
    return hn::GetLane(hn::SumOfLanes(words, total));
}

inline void count(Tally& tally, const History& history, Batch batch, Meter& meter) {
    ByStep<std::uint32_t> spikes{};
    for (auto first = tally.members.begin(), next = first; first != tally.members.end(); first = next) {
        next = std::find_if(first, tally.members.end(),
                            [&](const Tally::Members& each) { return each.route != first->route; });
        if (const auto total = count_spikes({first, next}, history, batch, spikes); total > 0) {
            meter.spikes_by_route()[first->route] += static_cast<std::int64_t>(total);
            charge_route(tally, meter.routes().all()[first->route], spikes, batch.steps);
        }
    }
    for (const Tally::Mixed& mixed : tally.mixed) {
        count_mixed(tally, mixed, history, batch, meter);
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
    ByStep<Ticks> between_cores{}, with_host{}, from_host{}, to_host{};
    const auto raise = [&](ByStep<std::uint32_t>& most, std::size_t step, auto sending, auto receiving)
                           HWY_ATTR {
                               const auto before = hn::Load(counts, &most[step]);
                               hn::Store(hn::Max(before, hn::Max(sending, receiving)), counts, &most[step]);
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
        hn::Store(take(routes.cores(), HostSending, step), counts, &from_host[step]);
        hn::Store(take(routes.cores(), HostReceiving, step), counts, &to_host[step]);
    }
    for (std::size_t step = 0; step < loads.size(); ++step) {
        loads[step] = {between_cores[step], with_host[step], from_host[step], to_host[step]};
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
