#pragma once

#include <string>

#include "tools/driver/run.hpp"

namespace sspmap::report {

/// One page that loads nothing and has no script, so it shows offline and inside a notebook.
[[nodiscard]] std::string html_report(const driver::RunResult& run);

} // namespace sspmap::report
