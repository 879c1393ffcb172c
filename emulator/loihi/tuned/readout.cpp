#include "emulator/loihi/tuned/readout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <span>

#include "emulator/loihi/tuned/pool.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

/// The sums of pieces are added as doubles, which is exact for this many.
constexpr std::size_t most_terms_in_pieces = std::size_t{1} << 22U;

bool is_moderate_power_of_two(double scale) {
    int exponent = 0;
    return std::frexp(scale, &exponent) == 0.5 && std::abs(exponent) < 64;
}

class TermBuilder {
public:
    TermBuilder(const Layout& layout, std::uint32_t vector_lanes, AlignedVector<std::int32_t>& weights)
        : layout_(layout), pool_(weights), table_(std::max(vector_lanes, 2U)),
          term_lanes_(std::countr_zero(table_.size())) {}

    void add_probe(Readout& readout, std::span<const SourceId> neurons,
                   std::span<const std::int32_t> weights) {
        constexpr std::int64_t full = std::numeric_limits<std::int32_t>::max();
        std::int64_t room = -1;
        for (std::size_t entry = 0; entry < neurons.size();) {
            const Lane first = layout_.lanes[neurons[entry]];
            const std::uint32_t half_word = first / Readout::half_lanes;
            room -= std::abs(std::int64_t{weights[entry]});
            if (room < 0 || readout.pieces.back().half_word != half_word) {
                if (room >= 0) {
                    readout.pieces.back().closes = false;
                } else {
                    room = full - std::abs(std::int64_t{weights[entry]});
                }
                readout.pieces.push_back({half_word});
            }
            const Lane end = std::min(first + term_lanes_, (half_word + 1) * Readout::half_lanes);
            TermWeights own{weights[entry]};
            for (++entry; entry < neurons.size(); ++entry) {
                const Lane lane = layout_.lanes[neurons[entry]];
                if (lane < first || lane >= end || room < std::abs(std::int64_t{weights[entry]})) {
                    break;
                }
                room -= std::abs(weights[entry]);
                own[lane - first] += weights[entry];
            }
            readout.terms.push_back({first % Readout::half_lanes, table_for(own)});
            readout.pieces.back().end_term = readout.terms.size();
        }
    }

private:
    using TermWeights = std::array<std::int32_t, 4>;

    std::uint32_t table_for(const TermWeights& weights) {
        for (std::size_t pattern = 1; pattern < table_.size(); ++pattern) {
            table_[pattern] = table_[pattern & (pattern - 1)] + weights[std::countr_zero(pattern)];
        }
        return pool_.place_of(table_);
    }

    const Layout& layout_;
    Pool pool_;
    std::vector<std::int32_t> table_;
    std::uint32_t term_lanes_;
};

} // namespace

std::vector<Readout> make_readouts(const backends::loihi::Probes& probes, const Layout& layout,
                                   std::uint32_t vector_lanes, AlignedVector<std::int32_t>& tables) {
    TermBuilder terms(layout, vector_lanes, tables);
    const auto in_graded_word = [&](SourceId neuron) {
        return layout.words[layout.lanes[neuron] / word_lanes].graded();
    };
    std::vector<Readout> readouts;
    for (std::uint32_t probe = 0; probe < probes.scales.size(); ++probe) {
        const std::uint32_t first = probes.first_entries[probe];
        if (probe % Readout::most_probes == 0) {

            readouts.push_back({.first_probe = probe});
        }
        Readout& readout = readouts.back();
        const auto neurons =
            std::span(probes.neurons).subspan(first, probes.first_entries[probe + 1] - first);
        const auto weights = std::span(probes.weights).subspan(first, neurons.size());
        const std::size_t first_piece = readout.pieces.size();
        if (neurons.size() > most_terms_in_pieces ||
            (layout.graded_words > 0 && std::ranges::any_of(neurons, in_graded_word))) {
            for (std::size_t entry = 0; entry < neurons.size(); ++entry) {
                readout.graded_terms.push_back({layout.lanes[neurons[entry]], weights[entry]});
            }
        } else {
            terms.add_probe(readout, neurons, weights);
        }
        const double scale = probes.scales[probe];
        const auto sums =
            std::ranges::count_if(std::span(readout.pieces).subspan(first_piece), &Readout::Piece::closes);
        readout.probes.push_back({static_cast<std::uint32_t>(readout.pieces.size()),
                                  static_cast<std::uint32_t>(readout.graded_terms.size()), scale,
                                  sums == 1 && is_moderate_power_of_two(scale)});
    }
    return readouts;
}

} // namespace sspmap::emulator::loihi::tuned
