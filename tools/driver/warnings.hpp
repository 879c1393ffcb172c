#pragma once

#include <string>
#include <vector>

#include "tools/driver/program.hpp"

namespace sspmap::driver {

/// What is known to limit a program's accuracy before any row runs.
[[nodiscard]] std::vector<std::string> program_warnings(const Program& program, Level level);

/// Of overflows, overruns and dropped packets since `before`.
[[nodiscard]] std::vector<std::string>
chip_warnings(const frontend::Graph& graph, const emulator::Usage& usage, const emulator::Usage& before = {});

} // namespace sspmap::driver
