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

/// Calls `close(step, sums)` with vectors of the summed weights of the terms that spiked, once for each piece
/// that closes a sum.
HWY_INLINE void sum_pieces(std::span<const Readout::Piece> pieces, const Readout::Term* all_terms,
                           std::size_t first_term, const std::int32_t* tables, const History& history,
                           Batch batch, const auto& close) {
    const Ints ints;
    // Several vectors at a time share the fetching of each term.
    constexpr std::size_t vectors = 4;
    for (std::size_t done = 0; done < batch.steps; done += vectors * vector_lanes) {
        hn::Vec<Ints> partial[vectors];
        for_each_index<vectors>([&](auto at) HWY_ATTR { partial[at] = hn::Zero(ints); });
        const Readout::Term* term = all_terms + first_term;
        for (const Readout::Piece& piece : pieces) {
            const Bits* const sent = history.bits(piece.half_word / 2) + batch.first_slot + done;
            hn::Vec<Counts> spikes[vectors];
            for_each_index<vectors>([&](auto at) HWY_ATTR {
                spikes[at] = load_halves(sent + at * vector_lanes, piece.half_word % 2 == 1);
            });
            for (; term != all_terms + piece.end_term; ++term) {
                for_each_index<vectors>([&](auto at) HWY_ATTR {
                    partial[at] =
                        hn::Add(partial[at], look_up(tables + term->first_weight, spikes[at], term->shift));
                });
            }
            if (piece.closes) {
                for_each_index<vectors>([&](auto at) HWY_ATTR {
                    close(done + at * vector_lanes, partial[at]);
                    partial[at] = hn::Zero(ints);
                });
            }
        }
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

using Values = std::array<ByStep<float>, Readout::most_probes>;

/// Gives what backends::loihi::read_probes does, for each of the readout's probes.
HWY_FLATTEN inline void read_values(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                                    const History& history, Batch batch, Values& values) {
    const Floats floats;
    const Doubles doubles;
    Readout::Probe before;
    for (std::size_t index = 0; index < readout.probes.size(); before = readout.probes[index++]) {
        const Readout::Probe& probe = readout.probes[index];
        const auto for_sums = [&](const auto& close) HWY_ATTR {
            sum_pieces(std::span(readout.pieces).first(probe.end_piece).subspan(before.end_piece),
                       readout.terms.data(),
                       before.end_piece == 0 ? 0 : readout.pieces[before.end_piece - 1].end_term, tables,
                       history, batch, close);
        };
        if (probe.fits_floats) {
            const auto scale = hn::Set(floats, static_cast<float>(probe.scale));
            for_sums([&](std::size_t step, hn::Vec<Ints> sum) HWY_ATTR {
                hn::Store(hn::Mul(hn::ConvertTo(floats, sum), scale), floats, &values[index][step]);
            });
            continue;
        }
        ByStep<double> sums{};
        for_sums([&](std::size_t step, hn::Vec<Ints> sum) HWY_ATTR {
            alignas(64) std::array<std::int32_t, vector_lanes> closed;
            hn::Store(sum, Ints(), closed.data());
            for (std::size_t at = 0; at < vector_lanes; at += hn::Lanes(doubles)) {
                const auto added =
                    hn::PromoteTo(doubles, hn::Load(hn::Rebind<std::int32_t, Doubles>(), &closed[at]));
                hn::Store(hn::Add(hn::Load(doubles, &sums[step + at]), added), doubles, &sums[step + at]);
            }
        });
        if (before.end_graded_term < probe.end_graded_term) {
            sum_graded(
                std::span(readout.graded_terms).first(probe.end_graded_term).subspan(before.end_graded_term),
                layout, history, batch, sums);
        }
        for (std::size_t step = 0; step < batch.steps; step += hn::Lanes(doubles)) {
            const hn::Rebind<float, Doubles> narrow;
            const auto scaled = hn::Mul(hn::Load(doubles, &sums[step]), hn::Set(doubles, probe.scale));
            hn::Store(hn::DemoteTo(narrow, scaled), narrow, &values[index][step]);
        }
    }
}

inline void read(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                 const History& history, Batch batch, float* trace, std::size_t probes) {
    Values values;
    read_values(readout, tables, layout, history, batch, values);
    for (std::size_t step = 0; step < batch.steps; ++step) {
        float* const row = trace + step * probes + readout.first_probe;
#pragma GCC unroll 4
        for (std::size_t index = 0; index < readout.probes.size(); ++index) {
            row[index] = values[index][step];
        }
    }
}

inline void weigh(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                  const History& history, Batch batch, const double* weights, double* means) {
    const Doubles doubles;
    Values values;
    read_values(readout, tables, layout, history, batch, values);
    // Each mean takes its steps in order, as on any device. Several at once hide the latency of that.
    constexpr std::size_t together = 8;
    std::array<ByStep<double>, together> terms;
    for (std::size_t first = 0; first < readout.probes.size(); first += together) {
        // Past the last probe, its work is repeated.
        const auto probe = [&](std::size_t at) { return std::min(first + at, readout.probes.size() - 1); };
        for (std::size_t step = 0; step < batch.steps; step += hn::Lanes(doubles)) {
            const auto weight = hn::LoadU(doubles, weights + step);
            for_each_index<together>([&](auto at) HWY_ATTR {
                const auto value = hn::Load(hn::Rebind<float, Doubles>(), &values[probe(at)][step]);
                hn::Store(hn::Mul(hn::PromoteTo(doubles, value), weight), doubles, &terms[at][step]);
            });
        }
        double held[together];
        for_each_index<together>([&](auto at)
                                     HWY_ATTR { held[at] = means[readout.first_probe + probe(at)]; });
        for (std::size_t step = 0; step < batch.steps; ++step) {
            for_each_index<together>([&](auto at) HWY_ATTR { held[at] += terms[at][step]; });
        }
        for_each_index<together>([&](auto at)
                                     HWY_ATTR { means[readout.first_probe + probe(at)] = held[at]; });
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
