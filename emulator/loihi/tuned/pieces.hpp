#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Whether a run is one synapse from a LIF neuron to itself that the neuron's update can apply.
[[nodiscard]] inline bool is_self_synapse(const backends::loihi::Core& core,
                                          const backends::loihi::SynapseRun& run, SourceId source_in_core) {
    return run.first_neuron == source_in_core && run.length == 1 && run.delay_steps == 0 && run.port == 0 &&
           core.profiles[core.neurons[run.first_neuron].profile].kind == backends::loihi::NeuronKind::Lif;
}

/// As much of one of the image's runs as lies in one word.
struct Piece {
    Lane source = 0;
    Lane target = 0;
    std::uint32_t length = 0;
    std::uint32_t steps_back = 0;
    std::uint32_t port = 0;
    std::uint32_t first_mantissa = 0;
    std::uint32_t exponent = 0;

    [[nodiscard]] std::int32_t weight(const backends::loihi::Image& image, std::uint32_t at) const {
        return image.mantissas[first_mantissa + at] * (1 << exponent);
    }
};

/// Visits the fixed synapses into a core in rising order of source, but for those that neurons apply
/// themselves.
template <typename Visit>
void for_each_piece(const backends::loihi::Image& image, const Layout& layout, std::uint32_t core_index,
                    const Visit& visit) {
    const backends::loihi::Core& core = image.cores[core_index];
    const SourceId first_neuron = layout.first_source(core_index);
    for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
        const SourceId source = core.axon_sources[axon];
        for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
            const backends::loihi::SynapseRun& run = core.runs[at];
            if (is_self_synapse(core, run, source - first_neuron)) {
                continue;
            }
            for (std::uint32_t done = 0; done < run.length;) {
                const Lane target = layout.lanes[first_neuron + run.first_neuron + done];
                const std::uint32_t length = std::min(
                    run.length - done, layout.words[target / word_lanes].sources - target % word_lanes);
                visit(Piece{layout.lanes[source], target, length, run.delay_steps + 1U, run.port,
                            run.first_mantissa + done,
                            static_cast<std::uint32_t>(core.formats[run.format].exponent)});
                done += length;
            }
        }
    }
}

/// The same for the synapses into some words, core by core.
template <typename Visit>
void for_each_piece(const backends::loihi::Image& image, const Layout& layout,
                    std::span<const std::uint32_t> rising_words, const Visit& visit) {
    for (auto first = rising_words.begin(), next = first; first != rising_words.end(); first = next) {
        const std::uint32_t core = layout.words[*first].core;
        const std::uint32_t first_word = layout.first_words[core];
        std::vector<std::uint8_t> wanted(layout.first_words[core + 1] - first_word);
        for (; next != rising_words.end() && *next - first_word < wanted.size(); ++next) {
            wanted[*next - first_word] = 1;
        }
        for_each_piece(image, layout, core, [&](const Piece& piece) {
            if (wanted[piece.target / word_lanes - first_word] != 0) {
                visit(piece);
            }
        });
    }
}

} // namespace sspmap::emulator::loihi::tuned
