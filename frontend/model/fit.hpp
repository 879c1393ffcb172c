#pragma once

#include <span>

#include "frontend/model/outline.hpp"
#include "frontend/tables/table.hpp"

namespace sspmap::frontend {

/// Fills in what a model leaves out, and adds a line to Outline::fitted for each.
void fit(Outline& outline, std::span<const Table> data);

/// The part of that for spaces: their symbols, length scales and ranges.
void fit_spaces(Outline& outline, std::span<const Table> data);

/// Refuses a numeric space that has no range or length scale, or whose length scale is lost in rounding.
void require_usable(const Space& space);

} // namespace sspmap::frontend
