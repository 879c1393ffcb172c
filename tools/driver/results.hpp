#pragma once

#include <filesystem>
#include <string>

#include "tools/driver/run.hpp"

namespace sspmap::driver {

/// Runs a job into a folder, whole or not at all: a CSV file for each output, summary.json, and with
/// `options.report` report.html. Readings go to disk as they come, and then to `sink`.
RunResult run_to_folder(const Program& program, const Job& job, const RunOptions& options,
                        const std::filesystem::path& folder, const frontend::ReadingSink& sink = {});

/// The text of summary.json.
[[nodiscard]] std::string summary_json(const RunResult& result);

/// "<name>.csv", with %XX for each byte that could lead out of the folder or that some system forbids.
[[nodiscard]] std::string csv_file_name(const std::string& output);

/// A user's text as one cell, which no spreadsheet takes for a formula.
[[nodiscard]] std::string csv_cell(std::string_view text);

} // namespace sspmap::driver
