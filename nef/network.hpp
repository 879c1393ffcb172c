#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/support/error.hpp"

/// Neurons and factored connections: all that a mapper sees of a model.
///
/// Real values travel on channels. The first channels are the host's lines, and the rest are the decoded
/// outputs of ensembles. What a channel carries at step t reaches its readers at step t + 1 + delay.
namespace sspmap::nef {

using ChannelId = std::uint32_t;
using EnsembleId = std::uint32_t;
using DesignId = std::uint32_t;
using OwnerId = std::uint32_t;

/// Lava's fixed-point LIF. Encoders, biases and self weights are in units of its synaptic input, so the
/// synapse from neuron j to neuron i is (encoders[i] . transform . decoders[j]), before rounding.
/// Biases, times 64, and self weights are already values that the chip can hold.
struct LoihiLif {
    int current_decay = 0; ///< du
    int voltage_decay = 0; ///< dv
    int threshold = 0;     ///< vth
};

/// Lava's GradedVec with threshold 0: it sends the sum of its inputs as a payload. Units as for LoihiLif.
struct GradedSum {};

/// Lava's ProdNeuron with threshold 0: it sends floor(first * second / 2^shift) as a payload. The design
/// has two rows of encoders for each neuron, one after the other.
struct GradedProduct {
    int shift = 0;
};

/// The neuron of the SpiNNaker kernel, with threshold 1. Each input has a filter, x = pole * x + input.
/// With pole 1 that is an exact accumulator, and must not drift. Each step,
///     v = max(0, retention * v + encoders . x + bias),
/// and if v >= 1 the neuron spikes and v becomes min(v - 1, 1), or 0 with `resets_to_zero`.
struct FilteredNeuron {
    double pole = 0;
    double retention = 1;
    bool resets_to_zero = false;
    double input_bound = 1; ///< no filtered input is larger in magnitude
};

using NeuronModel = std::variant<LoihiLif, GradedSum, GradedProduct, FilteredNeuron>;

/// One distinct circuit. Many ensembles share a design.
struct Design {
    std::string role; ///< "product", "relay", ...: for reports
    NeuronModel model;
    std::size_t neurons = 0;
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    std::vector<double> encoders;     ///< [neuron][input], gains included
    std::vector<double> biases;       ///< [neuron]
    std::vector<double> self_weights; ///< [neuron], or empty: a LoihiLif's synapse to itself
    std::vector<double> decoders;     ///< [output][neuron]: what a spike, or a payload of 1, adds
    /// Synapses into these neurons are rounded to the nearest whole number, which may take several each.
    /// Otherwise one synapse of the target's weight width is enough.
    bool wide_weights = false;
};

struct Term {
    ChannelId channel = 0;
    std::uint32_t delay_steps = 0; ///< at most 61 on Loihi, and 7 on SpiNNaker
    double weight = 0;
};

/// A weighted sum of channels.
using Signal = std::vector<Term>;

struct Ensemble {
    DesignId design = 0;
    OwnerId owner = 0;
    ChannelId first_output = 0;
    std::vector<Signal> inputs;
};

/// A level in [-1, 1] that the host sends at every step.
struct Line {
    /// 0: as spikes worth +1 and -1, by sigma-delta. Otherwise as a payload, round(level * 2^fraction_bits).
    int fraction_bits = 0;
};

/// Weights that the chip learns, or that the host rewrites while it runs. They are whole numbers from
/// -127 to 127, and start at 0. Each of `pre` carries one neuron's spikes. A spike at step t adds
/// weight * unit to each row's input at step t + 1, and then the weight moves by what the row's teacher
/// carried at step t - 1: -1, 0 or 1, decoded from one neuron each way.
/// On Loihi, unit times any encoder of a row's input is 0 or plus or minus the same power of two.
struct LearnedConnection {
    struct Row {
        EnsembleId post = 0;
        std::uint32_t input = 0;
        std::optional<ChannelId> teacher;
    };
    OwnerId owner = 0;
    std::vector<ChannelId> pre;
    std::vector<Row> rows;
    double unit = 1;
};

/// A node of the user's model, for messages and reports.
struct Owner {
    std::string name;
    Location where;
};

struct Network {
    std::vector<Owner> owners; ///< in the order of the graph's nodes
    std::vector<Line> lines;
    std::vector<Design> designs;
    std::vector<Ensemble> ensembles; ///< their outputs follow the lines, in this order
    std::vector<LearnedConnection> learned;
    std::vector<ChannelId> probes; ///< ensemble outputs that the host reads
};

} // namespace sspmap::nef
