#include "emulator/loihi/tuned/layout.hpp"

#include "backends/loihi/line_encoder.hpp"

namespace sspmap::emulator::loihi::tuned {

using namespace backends::loihi;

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
        for (const Neuron& neuron : core.neurons) {
            add_source(core.profiles[neuron.profile].kind != NeuronKind::Lif);
        }
    }
    first_words.push_back(words.size());
}

} // namespace sspmap::emulator::loihi::tuned
