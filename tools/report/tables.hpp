#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/driver/compare.hpp"

/// What the terminal and the report both say. The text is raw: each of them escapes it in its own way.
namespace sspmap::report {

/// The first row is the header. The first `word_columns` are aligned left, and the rest right.
struct TextTable {
    std::vector<std::vector<std::string>> rows;
    std::size_t word_columns = 1;
};

struct Fact {
    std::string name;
    std::string value;
};

struct Cause {
    const char* name;
    double error;
};
[[nodiscard]] std::array<Cause, 4> causes_of(const nef::ErrorBudget& budget);

/// The expected error by cause, and the measured error if there is a run.
[[nodiscard]] TextTable budget_table(const driver::Program& program, const driver::RunResult* run);
[[nodiscard]] TextTable resource_table(const backends::Inventory& inventory);
[[nodiscard]] TextTable comparison_table(const driver::Comparison& comparison);
/// The readings of an output that is a few numbers or a point, beside the exact ones.
[[nodiscard]] TextTable value_table(const frontend::Graph& graph, const driver::OutputOutcome& output);

[[nodiscard]] std::vector<Fact> program_facts(const driver::Program& program);
[[nodiscard]] std::vector<Fact> run_facts(const driver::RunResult& run);

/// Such as "density over x, 6 readings, mean error 0.021 (L1)".
[[nodiscard]] std::string describe(const frontend::Graph& graph, const driver::OutputOutcome& output);
/// What made the readings: "loihi", "rate", "lava" and so on.
[[nodiscard]] std::string source_name(const driver::RunResult& run);

} // namespace sspmap::report
