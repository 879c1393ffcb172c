#pragma once

#include <span>

#include "frontend/graph.hpp"

namespace sspmap::frontend {

/// The inverse of to_real_vector.
[[nodiscard]] Spectrum to_spectrum(std::span<const double> vector);

} // namespace sspmap::frontend
