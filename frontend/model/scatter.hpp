#pragma once

#include "frontend/model/demand.hpp"

/// Phases that are spread like the kernel's spectrum, and read with the plain dot product.
namespace sspmap::frontend {

/// Fills rows 1 to `rows` of the basis: at random, in hexagonal modules, or with low discrepancy for `auto`.
void scatter_phases(const Graph& graph, const Group& group, std::size_t rows, Basis& basis);

/// Gives a space of symbols random codes.
void scatter_symbols(const Graph& graph, SpaceId space, std::size_t rows, Basis& basis);

} // namespace sspmap::frontend
