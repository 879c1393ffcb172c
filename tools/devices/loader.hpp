#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "frontend/support/process.hpp"

/// What the Python loaders of all the devices have in common.
namespace sspmap::devices {

/// A loader's exit status for something that the user can mend.
inline constexpr int loader_refused = 2;

using StepProgress = std::function<void(std::int64_t step, std::int64_t steps)>;

/// The interpreter named by SSPMAP_PYTHON, or else python3.
[[nodiscard]] std::string default_python();

/// Runs `script`, and passes on its lines of the form "step 3 of 10". `on_progress` may be empty.
[[nodiscard]] ChildProgram python_loader(const std::string& python, const std::filesystem::path& script,
                                         double stall_seconds, const StepProgress& on_progress);

/// The end of what it wrote to standard error.
[[nodiscard]] std::string last_words(const ChildResult& result);

} // namespace sspmap::devices
