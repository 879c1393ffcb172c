#pragma once

#include "frontend/algebra/finish.hpp"

namespace sspmap::frontend {

/// Finds the highest peaks of a field on a coarse grid, and then climbs each to its top.
[[nodiscard]] std::unique_ptr<Finisher> make_decoder(const Graph& graph, NodeId decode);

/// The nearest coordinate within a continuous space's range, or the same place on a periodic one.
[[nodiscard]] double keep_within(const Space& space, double coordinate);

/// In length scales. Two different symbols are one apart.
[[nodiscard]] double point_distance(const Graph& graph, std::span<const SpaceId> spaces,
                                    std::span<const double> a, std::span<const double> b);

} // namespace sspmap::frontend
