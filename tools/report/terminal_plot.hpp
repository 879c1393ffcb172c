#pragma once

#include <span>
#include <string>

#include "tools/report/figures.hpp"
#include "tools/report/terminal.hpp"

namespace sspmap::report {

/// Draws figures one under another. The result is on the left and the exact answer on the right, to the same
/// scale, so the picture needs no colour.
[[nodiscard]] std::string plot(std::span<const Figure> figures, const std::string& source,
                               const Terminal& terminal);

} // namespace sspmap::report
