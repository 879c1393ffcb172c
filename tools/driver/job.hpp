#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/tables/rows.hpp"

namespace sspmap::driver {

struct JobTable {
    frontend::Source source = frontend::Source::Data;
    frontend::Table table;
};

/// The rows of a run, and when to read. The outputs are read after each query row and each `every` data
/// rows, or with neither, once at the end.
struct Job {
    std::vector<JobTable> tables; ///< in the order in which they are fed
    std::size_t every = 0;
    std::optional<std::string> time_column; ///< makes the data a signal in seconds

    [[nodiscard]] std::vector<frontend::Table> data() const;
    [[nodiscard]] bool has(frontend::Source source) const;
};

/// The first node that reads rows from a source, or null.
[[nodiscard]] const frontend::Node* first_reader(const frontend::Graph& graph, frontend::Source source);

/// A table in which every cell has been checked against a model.
struct CheckedTable {
    frontend::Table table;
    frontend::Rows rows;

    /// The line that a row came from.
    [[nodiscard]] Location where(std::size_t row) const;
};

[[nodiscard]] CheckedTable check_table(const frontend::Graph& graph, const JobTable& table,
                                       const std::optional<std::string>& time_column = std::nullopt);

/// The memory with the least capacity among those that never forget, or null.
[[nodiscard]] const frontend::Node* smallest_memory(const frontend::Graph& graph);

/// Refuses, at the row that is one too many, tables that would overfill a memory after `fed` data rows.
void require_room(const frontend::Graph& graph, std::uint64_t fed, std::span<const CheckedTable> tables);

} // namespace sspmap::driver
