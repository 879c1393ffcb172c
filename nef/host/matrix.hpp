#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "frontend/graph.hpp"

namespace sspmap::nef {

/// The weights of a transform's learned connection, for a matrix that has passed require_matrix.
[[nodiscard]] std::vector<std::int8_t>
matrix_weights(const frontend::Graph& graph, const frontend::Node& transform, std::span<const double> matrix);

} // namespace sspmap::nef
