#include "emulator/loihi/tuned/headroom.hpp"

#include <algorithm>
#include <cmath>

#include "emulator/loihi/tuned/pieces.hpp"
#include "nef/neurons/loihi_arithmetic.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;

/// The most that the synapses into each neuron of a core can add in one step, and take away.
struct Swings {
    std::vector<std::int32_t> up;
    std::vector<std::int32_t> down;

    Swings(const Image& image, const Core& core) : up(core.neurons.size()), down(up.size()) {
        for (const SynapseRun& run : core.runs) {
            const std::int32_t unit = 1 << core.formats[run.format].exponent;
            for (std::uint32_t at = 0; at < run.length; ++at) {
                const std::int32_t weight = image.mantissas[run.first_mantissa + at] * unit;
                constexpr std::int32_t too_much = nef::loihi::state_limit;
                std::int32_t& sum = (weight > 0 ? up : down)[run.first_neuron + at];
                sum = std::min(sum + std::abs(weight), too_much);
            }
        }
    }
};

bool is_bounded(const Profile& profile, const Neuron& neuron, std::int64_t swing) {
    using namespace nef::loihi;
    // The voltage's bound is (current + bias) * decay_unit / voltage_decay. All is multiplied out.
    const std::int64_t current_decay = profile.current_decay + 1;
    const std::int64_t bias = std::abs(neuron.bias_mantissa) << neuron.bias_exponent;
    return profile.kind == NeuronKind::Lif &&
           (swing * input_scale * decay_unit + bias * current_decay) * decay_unit <
               state_limit * current_decay * profile.voltage_decay;
}

} // namespace

std::vector<bool> find_bounded_words(const Image& image, const Layout& layout) {
    std::vector<bool> bounded(layout.words.size(), true);
    for (std::uint32_t index = 0; index < image.cores.size(); ++index) {
        const Core& core = image.cores[index];
        const Swings swings(image, core);
        const SourceId first = layout.first_source(index);
        for (std::size_t at = 0; at < core.neurons.size(); ++at) {
            const Neuron& neuron = core.neurons[at];
            if (!is_bounded(core.profiles[neuron.profile], neuron,
                            std::max(swings.up[at], swings.down[at]))) {
                bounded[layout.lanes[first + at] / word_lanes] = false;
            }
        }
        // Payloads and learned weights could be anything.
        if (layout.graded_words > 0) {
            for_each_piece(image, layout, index, [&](const Piece& piece) {
                if (layout.words[piece.source / word_lanes].graded()) {
                    bounded[piece.target / word_lanes] = false;
                }
            });
        }
    }
    for (const LearnedBlock& block : image.learned) {
        for (const LearnedBlock::Post& post : block.post) {
            bounded[layout.lanes[post.neuron] / word_lanes] = false;
        }
    }
    return bounded;
}

} // namespace sspmap::emulator::loihi::tuned
