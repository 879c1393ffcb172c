#pragma once

#include <optional>

#include "frontend/model/phase_matrix.hpp"

namespace sspmap::frontend {

/// Chooses the phases for a kernel error. Without one, small bases get a finer kernel than large ones, whose
/// many noisy coefficients would hide the gain.
void choose_basis(Graph& graph, std::optional<double> kernel_error);

void adopt_phases(Graph& graph, const PhaseMatrix& matrix);

} // namespace sspmap::frontend
