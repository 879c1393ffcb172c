#pragma once

#include <vector>

#include "frontend/graph.hpp"
#include "nef/lowering/circuit.hpp"

namespace sspmap::nef {

/// When each node must be right, as far as that follows from the shape of the graph.
struct StagePlan {
    Staging staging;
    std::vector<int> stage;         ///< for a memory or associate: when it takes in a row
    std::vector<bool> pulsed;       ///< the node only ever feeds a memory with the host's pulses
    std::vector<bool> reads_data;   ///< it follows the present data row, and not only state
    std::vector<bool> is_operand;   ///< another node reads it on the chip
    std::vector<bool> holds_memory; ///< it depends on a memory
    std::vector<bool> moves;        ///< it depends on a state that moves with time
};

[[nodiscard]] StagePlan plan_stages(const frontend::Graph& graph);

} // namespace sspmap::nef
