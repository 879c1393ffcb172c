#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

/// Exactly what the files of a Loihi configuration hold.
namespace sspmap::backends::loihi {

/// Anything that sends. The host's sources come first, line by line: an on and an off source for a spiking
/// line, and one for a graded line. Neurons follow, core by core.
using SourceId = std::uint32_t;
inline constexpr SourceId no_source = std::numeric_limits<SourceId>::max();

enum class Generation : std::uint8_t { Loihi1 = 1, Loihi2 = 2 };

/// Lava's LIF, GradedVec and ProdNeuron. The last two are Loihi 2's, and have threshold 0.
enum class NeuronKind : std::uint8_t { Lif, GradedSum, GradedProduct };

struct Profile {
    NeuronKind kind = NeuronKind::Lif;
    std::int32_t current_decay = 0; ///< du
    std::int32_t voltage_decay = 0; ///< dv
    std::int32_t shift = 0;         ///< of a product

    bool operator==(const Profile&) const = default;
};

/// A weight is mantissa * 2^exponent with exponent >= 0, so every synaptic product is exact.
/// In Lava that is the MIXED weight 2 * mantissa with weight_exp = exponent - 1.
struct SynapseFormat {
    std::int32_t exponent = 0;
    std::int32_t weight_bits = 8;
    std::int32_t delay_bits = 0;

    bool operator==(const SynapseFormat&) const = default;
};

/// Synapses from one input axon to consecutive neurons of a core. What the source sends at step t is added
/// to their inputs at step t + 1 + delay_steps.
struct SynapseRun {
    std::uint32_t first_mantissa = 0; ///< in Image::mantissas
    std::uint16_t first_neuron = 0;
    std::uint16_t length = 0;
    std::uint8_t format = 0;
    std::uint8_t delay_steps = 0;
    std::uint8_t port = 0; ///< 1 for the second input of a product

    bool operator==(const SynapseRun&) const = default;
};

struct Neuron {
    std::uint32_t owner = 0;
    std::int16_t bias_mantissa = 0;
    std::uint8_t bias_exponent = 0;
    std::uint8_t profile = 0;
    std::uint8_t threshold = 0;

    bool operator==(const Neuron&) const = default;
};

/// A chip is 8 by 4 tiles of 4 cores. Tile n sits at x = n / 4, y = n % 4.
struct CorePlace {
    std::int32_t chip = 0;
    std::int32_t tile = 0;
    std::int32_t slot = 0;

    bool operator==(const CorePlace&) const = default;
};

struct Core {
    CorePlace place;
    std::vector<Profile> profiles;
    std::vector<std::int32_t> thresholds; ///< vth
    std::vector<SynapseFormat> formats;
    std::vector<Neuron> neurons;
    std::vector<SourceId> axon_sources;         ///< rising; one input axon each
    std::vector<std::uint32_t> axon_first_runs; ///< one more than there are axons
    std::vector<SynapseRun> runs;

    bool operator==(const Core&) const = default;
};

/// Learned synapses from each of `pre` to each of `post`, with weights from -127 to 127 that start at 0.
/// A spike at step t delivers weight * 2^exponent at step t + 1. The weight then goes up by 1 if `up` spiked
/// at step t - 1, and down by 1 if `down` did.
struct LearnedBlock {
    struct Post {
        SourceId neuron = 0;
        SourceId up = no_source;
        SourceId down = no_source;
        std::uint32_t row = 0; ///< of the learned connection, whose weights this neuron holds times `sign`
        std::int32_t sign = 1;

        bool operator==(const Post&) const = default;
    };
    std::int32_t exponent = 0;
    std::uint32_t rows = 0;
    std::vector<SourceId> pre;
    std::vector<Post> post;

    bool operator==(const LearnedBlock&) const = default;
};

/// The host's fixed readout. Probe p is scales[p] times the sum of weight * (spike or payload) over entries
/// first_entries[p] up to first_entries[p + 1]. Each neuron named here has one output axon to the host.
struct Probes {
    std::vector<std::uint32_t> first_entries{0};
    std::vector<SourceId> neurons;
    std::vector<std::int32_t> weights;
    std::vector<double> scales;

    bool operator==(const Probes&) const = default;
};

struct Image {
    Generation generation = Generation::Loihi1;
    std::vector<std::string> owners;              ///< the model's nodes
    std::vector<std::int32_t> line_fraction_bits; ///< 0 for a spiking line
    std::vector<Core> cores;
    std::vector<std::int8_t> mantissas; ///< equal runs share theirs
    std::vector<LearnedBlock> learned;
    Probes probes;

    bool operator==(const Image&) const = default;
};

} // namespace sspmap::backends::loihi
