#pragma once

#include "tools/driver/run.hpp"

namespace sspmap::driver {

/// A folder's new contents replace what sspmap wrote there before. This refuses a job that would thereby
/// lose its own program, tables, state or weights. `out` takes its results.
void require_safe_destinations(const Program& program, const Job& job, const RunOptions& options,
                               const OptionalPath& out);

} // namespace sspmap::driver
