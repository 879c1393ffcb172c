// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_PROBES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_PROBES_INL
#undef SSPMAP_LOIHI_PROBES_INL
#else
#define SSPMAP_LOIHI_PROBES_INL
#endif

#include <algorithm>
#include <array>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

using Doubles = hn::CappedTag<double, 8>;

/// One half of a word's bits at as many steps as a vector has lanes. It may read past a batch's end.
HWY_INLINE hn::Vec<Counts> load_halves(const Bits* sent, bool upper) {
    const Counts counts;
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(counts, static_cast<std::uint32_t>(*sent >> (upper ? Readout::half_lanes : 0)));
#else
    const hn::Repartition<Bits, Counts> words;
    const auto early = hn::BitCast(counts, hn::LoadU(words, sent));
    const auto late = hn::BitCast(counts, hn::LoadU(words, sent + hn::Lanes(words)));
    return upper ? hn::ConcatOdd(counts, late, early) : hn::ConcatEven(counts, late, early);
#endif
}

HWY_INLINE hn::Vec<Ints> look_up(const std::int32_t* table, hn::Vec<Counts> bits, std::uint32_t shift) {
    const Ints ints;
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(ints, table[hn::GetLane(bits) >> shift & 1U]);
#else
    const Counts counts;
    const auto patterns =
        hn::And(hn::Shr(bits, hn::Set(counts, shift)), hn::Set(counts, hn::Lanes(counts) - 1));
    return hn::TableLookupLanes(hn::Load(ints, table), hn::IndicesFromVec(ints, hn::BitCast(ints, patterns)));
#endif
}

/// Adds the weights of the terms that spiked to each step's sum.
HWY_INLINE void add_piece(std::span<const Readout::Term> terms, const std::int32_t* tables, const Bits* sent,
                          bool upper, std::size_t steps, ByStep<double>& sums) {
    const Ints ints;
    const Doubles doubles;
    const std::size_t lanes = hn::Lanes(ints);
    ByStep<std::int32_t> partial;
    std::size_t done = 0;
    // Two vectors at a time share the fetching of each term.
    for (; done + lanes < steps; done += 2 * lanes) {
        const auto early = load_halves(sent + done, upper);
        const auto late = load_halves(sent + done + lanes, upper);
        auto early_sum = hn::Zero(ints);
        auto late_sum = hn::Zero(ints);
        for (const Readout::Term& term : terms) {
            early_sum = hn::Add(early_sum, look_up(tables + term.first_weight, early, term.shift));
            late_sum = hn::Add(late_sum, look_up(tables + term.first_weight, late, term.shift));
        }
        hn::Store(early_sum, ints, &partial[done]);
        hn::Store(late_sum, ints, &partial[done + lanes]);
    }
    if (done < steps) {
        const auto last = load_halves(sent + done, upper);
        auto sum = hn::Zero(ints);
        for (const Readout::Term& term : terms) {
            sum = hn::Add(sum, look_up(tables + term.first_weight, last, term.shift));
        }
        hn::Store(sum, ints, &partial[done]);
    }
    for (std::size_t step = 0; step < steps; step += hn::Lanes(doubles)) {
        const auto added =
            hn::PromoteTo(doubles, hn::Load(hn::Rebind<std::int32_t, Doubles>(), &partial[step]));
        hn::Store(hn::Add(hn::Load(doubles, &sums[step]), added), doubles, &sums[step]);
    }
}

inline void sum_graded(std::span<const Readout::GradedTerm> terms, const Layout& layout,
                       const History& history, Batch batch, ByStep<double>& sums) {
    static constexpr std::int32_t plain_payload = 1;
    ByStep<std::uint64_t> exact;
    std::fill_n(exact.begin(), batch.steps, 0);
    for (const Readout::GradedTerm& term : terms) {
        const Word& word = layout.words[term.lane / word_lanes];
        const std::uint32_t lane = term.lane % word_lanes;
        const Bits* const sent = history.bits(term.lane / word_lanes) + batch.first_slot;
        const std::int32_t* const payloads =
            word.graded() ? history.payloads(word.graded_index, batch.first_slot) + lane : &plain_payload;
        const std::size_t stride = word.graded() ? word_lanes : 0;
        const std::int64_t weight = term.weight;

        for (std::size_t step = 0; step < batch.steps; ++step) {
            exact[step] += (sent[step] >> lane & 1U) * (payloads[step * stride] * weight);
        }
    }
    for (std::uint32_t step = 0; step < batch.steps; ++step) {
        sums[step] = static_cast<double>(static_cast<std::int64_t>(exact[step]));
    }
}

/// Gives what backends::loihi::read_probes does.
inline void read(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                 const History& history, Batch batch, float* trace, std::size_t probes) {
    const Doubles doubles;
    ByStep<double> sums;
    std::array<ByStep<float>, Readout::most_probes> values;
    std::size_t piece = 0;
    std::size_t term = 0;
    std::size_t graded_term = 0;
    for (std::size_t index = 0; index < readout.probes.size(); ++index) {
        const Readout::Probe& probe = readout.probes[index];
        for (std::size_t step = 0; step < batch.steps; step += hn::Lanes(doubles)) {
            hn::Store(hn::Zero(doubles), doubles, &sums[step]);
        }
        for (; piece < probe.end_piece; term = readout.pieces[piece++].end_term) {
            const auto [half_word, end_term] = readout.pieces[piece];
            add_piece(std::span(readout.terms).subspan(term, end_term - term), tables,
                      history.bits(half_word / 2) + batch.first_slot, half_word % 2 == 1, batch.steps, sums);
        }
        if (graded_term < probe.end_graded_term) {
            sum_graded(
                std::span(readout.graded_terms).subspan(graded_term, probe.end_graded_term - graded_term),
                layout, history, batch, sums);
            graded_term = probe.end_graded_term;
        }
        for (std::size_t step = 0; step < batch.steps; step += hn::Lanes(doubles)) {
            const hn::Rebind<float, Doubles> floats;
            const auto scaled = hn::Mul(hn::Load(doubles, &sums[step]), hn::Set(doubles, probe.scale));
            hn::Store(hn::DemoteTo(floats, scaled), floats, &values[index][step]);
        }
    }
    for (std::size_t step = 0; step < batch.steps; ++step) {
        float* const row = trace + step * probes + readout.first_probe;
#pragma GCC unroll 4
        for (std::size_t index = 0; index < readout.probes.size(); ++index) {
            row[index] = values[index][step];
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
