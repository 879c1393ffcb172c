#pragma once

#include <memory>

#include "frontend/machine.hpp"

namespace sspmap::frontend {

/// The exact level: floating-point algebra with no neurons.
class ExactLevel : public Machine {
public:
    /// Takes a matrix that has passed require_matrix.
    virtual void set_matrix(NodeId transform, std::span<const double> matrix) = 0;
};

/// The graph must outlive the result.
[[nodiscard]] std::unique_ptr<ExactLevel> make_exact_machine(const Graph& graph);

/// How far a reading is from the exact one, in the output's own measure: L1 for a density, relative L2 for
/// a vector, length scales for a point, the largest KS distance of an axis for draws, nats for information,
/// and a share of the range's half-width for numbers.
[[nodiscard]] double reading_error(const Graph& graph, NodeId output, const Reading& reading,
                                   const Reading& exact);

/// The error when only one of two readings is empty: as far apart as two answers can be.
[[nodiscard]] double unsupported_error(const Graph& graph, NodeId output);

} // namespace sspmap::frontend
