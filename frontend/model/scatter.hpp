#pragma once

#include "frontend/model/demand.hpp"
#include "frontend/support/npy.hpp"

/// Phases that are spread like the kernel's spectrum, and read with the plain dot product.
namespace sspmap::frontend {

/// Fills rows 1 to `rows` of the basis: at random, in hexagonal modules, or with low discrepancy for `auto`.
void scatter_phases(const Graph& graph, const Group& group, std::size_t rows, Basis& basis);

/// Gives a space of symbols random codes.
void scatter_symbols(const Graph& graph, SpaceId space, std::size_t rows, Basis& basis);

/// Phases per length scale that were made elsewhere.
struct PhaseMatrix {
    Location where;
    int dimensions = 0;
    NpyArray phases; ///< only the free rows, with a column for each numeric space
};

/// Takes a whole conjugate-symmetric matrix, or just its free rows.
[[nodiscard]] PhaseMatrix read_phase_matrix(const std::string& file, std::optional<int> dimensions,
                                            const Location& where);

void copy_phases(const Graph& graph, const PhaseMatrix& matrix, Basis& basis);

} // namespace sspmap::frontend
