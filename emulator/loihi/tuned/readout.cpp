#include "emulator/loihi/tuned/readout.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <span>

namespace sspmap::emulator::loihi::tuned {
namespace {

/// The sums of pieces are added as doubles, which is exact for this many.
constexpr std::size_t most_terms_in_pieces = std::size_t{1} << 22U;

void add_pieces(Readout& readout, std::span<const SourceId> neurons, std::span<const std::int32_t> weights,
                const Layout& layout) {
    std::int64_t room = -1;
    for (std::size_t entry = 0; entry < neurons.size(); ++entry) {
        const Lane lane = layout.lanes[neurons[entry]];
        room -= std::abs(std::int64_t{weights[entry]});
        if (room < 0 || readout.pieces.back().half_word != lane / Readout::half_lanes) {
            readout.pieces.push_back({lane / Readout::half_lanes});
            room = std::numeric_limits<std::int32_t>::max() - std::abs(std::int64_t{weights[entry]});
        }
        readout.terms.push_back({1U << (lane % Readout::half_lanes), weights[entry]});
        readout.pieces.back().end_term = readout.terms.size();
    }
}

} // namespace

std::vector<Readout> make_readouts(const backends::loihi::Probes& probes, const Layout& layout) {
    const auto in_graded_word = [&](SourceId neuron) {
        return layout.words[layout.lanes[neuron] / word_lanes].graded();
    };
    std::vector<Readout> readouts;
    for (std::uint32_t probe = 0; probe < probes.scales.size(); ++probe) {
        const std::uint32_t first = probes.first_entries[probe];
        if (probe % Readout::most_probes == 0) {
            const std::size_t end = std::min<std::size_t>(probe + Readout::most_probes, probes.scales.size());
            readouts.push_back({.first_probe = probe});
            readouts.back().terms.reserve(probes.first_entries[end] - first);
        }
        Readout& readout = readouts.back();
        const auto neurons =
            std::span(probes.neurons).subspan(first, probes.first_entries[probe + 1] - first);
        const auto weights = std::span(probes.weights).subspan(first, neurons.size());
        if (neurons.size() > most_terms_in_pieces ||
            (layout.graded_words > 0 && std::ranges::any_of(neurons, in_graded_word))) {
            for (std::size_t entry = 0; entry < neurons.size(); ++entry) {
                readout.graded_terms.push_back({layout.lanes[neurons[entry]], weights[entry]});
            }
        } else {
            add_pieces(readout, neurons, weights, layout);
        }
        readout.probes.push_back({static_cast<std::uint32_t>(readout.pieces.size()),
                                  static_cast<std::uint32_t>(readout.graded_terms.size()),
                                  probes.scales[probe]});
    }
    return readouts;
}

} // namespace sspmap::emulator::loihi::tuned
