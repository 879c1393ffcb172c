#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/driver/run.hpp"

namespace sspmap::driver {

struct TargetResult {
    Target target = Target::Loihi;
    std::optional<RunResult> result;
    std::string refusal; ///< why there is no result
};

struct Comparison {
    std::vector<TargetResult> targets;
    std::vector<std::string> notes; ///< of the rows that were made up
};

/// Runs one job on every target's emulator. Inputs that the job leaves silent get seeded rows: queries
/// are drawn from the data where it has their columns, and the rest evenly from the declared ranges.
/// A target that refuses the model is listed with its reason, unless all do.
[[nodiscard]] Comparison compare(std::string_view model, const std::string& file, Job job,
                                 const CompileOptions& options = {}, const RunOptions& run_options = {});

} // namespace sspmap::driver
