#pragma once

#include "frontend/graph.hpp"
#include "nef/lowering/circuit.hpp"

namespace sspmap::nef {

/// The little that the lowering must know about the neurons to come.
struct LoweringOptions {
    bool optimise = true;
    int value_digits = 1;
    bool memories_repeat = false; ///< a memory's spikes are right only on average over a period
    double function_filter_steps = 8;
    bool filters_lag = false; ///< Loihi's linear neuron only filters while it is silent
    int conversion_steps = 0; ///< to reach an ensemble from graded neurons and come back
};

/// Turns every operator into primitives, one Fourier coefficient at a time.
[[nodiscard]] Circuit lower(const frontend::Graph& graph, const LoweringOptions& options);

} // namespace sspmap::nef
