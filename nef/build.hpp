#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontend/graph.hpp"
#include "nef/device.hpp"
#include "nef/host/interface.hpp"
#include "nef/network.hpp"

namespace sspmap::nef {

/// Which neurons the network is made of.
enum class Substrate {
    LoihiSpikes,     ///< LoihiLif alone
    LoihiGraded,     ///< graded neurons, with LoihiLif for nonlinear functions
    FilteredNeurons, ///< SpiNNaker's
};

struct BuildOptions {
    Substrate substrate = Substrate::LoihiSpikes;
    int weight_bits = 8;
    bool optimise = true; ///< merge equal coefficients, and drop those that no output reads
};

/// The error expected of one output, by cause, in the output's own measure.
struct ErrorBudget {
    double tolerance = 0; ///< the user's, or the default for this kind of output
    double dimension = 0;
    double decoding = 0;
    double spike_noise = 0;
    double rounding = 0;
    frontend::NodeId largest_node = 0;
};

/// An input so faint beside the others into a node that much of it rounds to zero.
struct LostInput {
    frontend::NodeId from = 0;
    frontend::NodeId to = 0;
    double share = 0; ///< of its squared weights
};

struct RateModel;

struct Build {
    frontend::Graph graph; ///< with the basis that the sizing chose
    Network network;
    Interface interface;
    std::vector<ErrorBudget> budgets; ///< for each output
    std::shared_ptr<const RateModel> rate_model;
    std::vector<LostInput> lost_inputs;
};

/// Lowers a graph to neurons, sized to its tolerance. Throws UserError if that cannot be met.
[[nodiscard]] Build build(frontend::Graph graph, const BuildOptions& options);

/// The rate level: the solved decoders, with no spikes or rounding.
[[nodiscard]] std::unique_ptr<Device> make_rate_device(const Build& build);

} // namespace sspmap::nef
