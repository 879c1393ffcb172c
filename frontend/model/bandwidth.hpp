#pragma once

#include <span>

#include "frontend/graph.hpp"

namespace sspmap::frontend {

/// Silverman's rule for one axis of a density over `joint_axes`, from sorted numbers. It is kept above half
/// the step of rounded data, and above a share of the span so that an outlier cannot ask for a huge basis.
[[nodiscard]] double fit_length_scale(const Space& space, std::span<const double> sorted,
                                      std::size_t joint_axes);

/// Adds at least `margin` at both ends, and ends on round numbers.
[[nodiscard]] Interval widen(Interval range, double margin);

/// To three significant figures, so that what is printed is what is used.
[[nodiscard]] double round_to_figures(double value);

} // namespace sspmap::frontend
