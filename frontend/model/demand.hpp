#pragma once

#include <map>
#include <set>
#include <vector>

#include "frontend/graph.hpp"

namespace sspmap::frontend {

/// What the readers of a graph ask of one space.
struct SpaceDemand {
    SpaceId space = 0;
    /// The offsets at which its kernel is evaluated. Along symbols, differences in the count of symbols.
    std::vector<Interval> offsets;
    int order = 1;          ///< the most symbols on either side of a comparison
    std::size_t column = 0; ///< the axis of the phases that it uses, shared with spaces that it never meets
};

/// Spaces that are linked by meeting in vectors. Groups choose their phases apart, and share the rows.
struct Group {
    std::vector<SpaceDemand> spaces;
    std::size_t columns = 0;
    /// Each set of spaces that is read together, as indices into `spaces`.
    std::set<std::vector<std::size_t>> readouts;
    /// How many times the crosstalk variance of one scattered SSP the most demanding reader sees.
    double load = 1;
};

[[nodiscard]] std::vector<Group> find_groups(const Graph& graph);

} // namespace sspmap::frontend
