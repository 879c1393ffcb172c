#include "emulator/loihi/tuned/layout.hpp"

#include <algorithm>
#include <span>

#include "backends/loihi/line_encoder.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;

/// Finds the neurons of a core that are better off at the start of a word.
class Seams {
public:
    explicit Seams(const Core& core)
        : neurons_(core.neurons), run_ends_(core.neurons.size() + 1),
          graded_(std::ranges::any_of(core.profiles,
                                      [](const Profile& each) { return each.kind != NeuronKind::Lif; })) {
        for (const SynapseRun& run : core.runs) {
            if (run.length >= usual_vector) {
                ++run_ends_[run.first_neuron];
                ++run_ends_[run.first_neuron + run.length];
            }
        }
    }

    /// The word under way has `filled` neurons. Saved states need graded words to be whole.
    [[nodiscard]] bool starts_word(std::size_t neuron, std::size_t filled) const {
        return !graded_ && filled > 0 && (parts_populations(neuron) || aligns_runs(neuron, filled));
    }

private:
    static constexpr std::size_t usual_vector = 8;
    static constexpr std::size_t least_population = 16;
    static constexpr std::size_t look_ahead = 256;

    [[nodiscard]] bool alike(std::size_t first, std::size_t count) const {
        return first + count <= neurons_.size() &&
               std::ranges::all_of(neurons_.subspan(first, count), [&](const Neuron& each) {
                   return each.owner == neurons_[first].owner && each.profile == neurons_[first].profile;
               });
    }

    /// Two populations in one word would have to be stepped together, and could seem to form a loop.
    [[nodiscard]] bool parts_populations(std::size_t neuron) const {
        return !alike(neuron - 1, 2) &&
               (alike(neuron, least_population) ||
                (neuron >= least_population && alike(neuron - least_population, least_population)));
    }

    /// A vector that straddles two ensembles needs the synapses of both.
    [[nodiscard]] bool aligns_runs(std::size_t neuron, std::size_t filled) const {
        if (run_ends_[neuron] == 0 || filled % usual_vector == 0) {
            return false;
        }
        const std::size_t aligned = aligned_ends(neuron);
        return aligned >= 2 * least_population &&
               aligned > 2 * aligned_ends(neuron + usual_vector - filled % usual_vector);
    }

    [[nodiscard]] std::size_t aligned_ends(std::size_t first) const {
        std::size_t ends = 0;
        for (std::size_t at = first; at < std::min(first + look_ahead, run_ends_.size());
             at += usual_vector) {
            ends += run_ends_[at];
        }
        return ends;
    }

    std::span<const Neuron> neurons_;
    std::vector<std::uint32_t> run_ends_; ///< how many long runs start or end before each neuron
    bool graded_;
};

} // namespace

Layout::Layout(const Image& image) {
    std::size_t sources = count_host_sources(image);
    for (const Core& core : image.cores) {
        sources += core.neurons.size();
    }
    lanes.reserve(sources);
    bool word_is_open = false;
    const auto add_source = [&](bool graded) {
        if (!word_is_open) {
            words.push_back({.first_source = static_cast<SourceId>(lanes.size())});
        }
        Word& word = words.back();
        lanes.push_back((words.size() - 1) * word_lanes + word.sources);
        word_is_open = ++word.sources < word_lanes;
        if (graded && !word.graded()) {
            word.graded_index = graded_words++;
        }
    };
    for (const std::int32_t fraction_bits : image.line_fraction_bits) {
        add_source(fraction_bits != 0);
        if (fraction_bits == 0) {
            add_source(false);
        }
    }
    for (const Core& core : image.cores) {
        word_is_open = false;
        first_words.push_back(words.size());
        const Seams seams(core);
        for (std::size_t neuron = 0; neuron < core.neurons.size(); ++neuron) {
            word_is_open = word_is_open && !seams.starts_word(neuron, words.back().sources);
            add_source(core.profiles[core.neurons[neuron].profile].kind != NeuronKind::Lif);
            words.back().core = first_words.size() - 1;
        }
    }
    first_words.push_back(words.size());
}

} // namespace sspmap::emulator::loihi::tuned
