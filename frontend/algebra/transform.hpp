#pragma once

#include <span>
#include <vector>

#include "frontend/graph.hpp"

/// The matrix of a `transform`, as [row][column]. A vector counts as its Fourier parts: the real ones of
/// coefficients 0 to d/2, and then the imaginary ones of 1 to (d - 1)/2. The last column multiplies 1.
namespace sspmap::frontend {

/// Calls `visit(coefficient, is_imaginary)` for each Fourier part, in order.
void for_each_part(int dimensions, auto visit) {
    for (int k = 0; 2 * k <= dimensions; ++k) {
        visit(static_cast<std::size_t>(k), false);
    }
    for (int k = 1; 2 * k < dimensions; ++k) {
        visit(static_cast<std::size_t>(k), true);
    }
}

/// Whether a transform reads this operand as a vector, and not as numbers.
[[nodiscard]] inline bool is_vector(const Type& type) {
    return type.kind == Kind::Vector || type.kind == Kind::Point;
}

/// For each column, the most that it multiplies.
[[nodiscard]] std::vector<double> column_bounds(const Graph& graph, const Node& transform);

/// A UserError at `where` unless the matrix has the node's shape, and entries that its weights can hold.
void require_matrix(const Graph& graph, const Node& transform, std::span<const double> matrix,
                    const Location& where);

} // namespace sspmap::frontend
