#pragma once

#include <optional>
#include <vector>

#include "frontend/model/demand.hpp"

namespace sspmap::frontend {

/// The shortest period that keeps the kernel's aliases away from every offset that is read, within `error`.
[[nodiscard]] double numeric_period(const Space& space, const SpaceDemand& demand, double error);

/// Whole positions on a circle, at which the symbols and the products that are read are all distinct, and
/// so exactly orthogonal.
struct SymbolCode {
    std::vector<double> positions;
    double period = 0;
};

/// Empty if the circle would be longer than `longest`.
[[nodiscard]] std::optional<SymbolCode> orthogonal_code(const Space& space, const SpaceDemand& demand,
                                                        std::size_t longest);

} // namespace sspmap::frontend
