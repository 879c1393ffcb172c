#include "tools/driver/compare.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <numbers>

#include <fmt/core.h>

#include "frontend/model/model.hpp"
#include "frontend/support/random.hpp"

namespace sspmap::driver {
namespace {

using frontend::Column;
using frontend::Graph;
using frontend::Source;
namespace op = frontend::op;

constexpr std::size_t made_up_queries = 8;
constexpr std::int64_t made_up_data_rows = 100;

/// Appends one row's cells for a node, evenly from what it accepts.
void draw_cells(const Graph& graph, const frontend::Node& node, Random& random, std::span<Column> columns) {
    std::vector<double> numbers(columns.size());
    if (const auto* vector = std::get_if<op::Vector>(&node.op)) {
        const double modulus = 0.9 * vector->bound;
        frontend::Spectrum spectrum(graph.basis.coefficients(), modulus);
        for (std::size_t k = 1; 2 * k < columns.size(); ++k) {
            spectrum[k] = std::polar(modulus, random.uniform(0, 2 * std::numbers::pi));
        }
        numbers = frontend::to_real_vector(spectrum, graph.basis.dimensions);
    }
    const auto* input = std::get_if<op::Input>(&node.op);
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto* space = input != nullptr ? &graph.spaces[input->spaces[index]] : nullptr;
        if (space != nullptr && space->discrete()) {
            columns[index].words.push_back(space->symbols[random.below(space->symbols.size())]);
            continue;
        }
        if (!std::holds_alternative<op::Vector>(node.op)) {
            const frontend::Interval range = space != nullptr ? space->range : node.type.ranges[index];
            numbers[index] = random.uniform(range.low, range.high);
        }
        columns[index].numbers.push_back(numbers[index]);
    }
}

/// Takes a column's cells from evenly spaced data rows, since a query far from all data has no answer.
void take_from_data(Column& column, std::span<const frontend::Table> data, std::size_t rows) {
    for (const frontend::Table& table : data) {
        if (const auto found = table.find_column(column.name); found && table.rows() > 0) {
            const auto take = [rows](auto& cells, const auto& all) {
                for (std::size_t row = 0; row < rows; ++row) {
                    cells[row] = all[row * all.size() / rows];
                }
            };
            return column.words.empty() ? take(column.numbers, table.numbers(*found))
                                        : take(column.words, table.words(*found));
        }
    }
}

frontend::Table make_up_table(const Graph& graph, Source source, std::size_t rows,
                              std::span<const frontend::Table> data) {
    std::map<std::string, Column> by_name;
    for (const frontend::Node& node : graph.nodes) {
        const frontend::Cells* cells = cells_of(node);
        if (cells == nullptr || cells->source != source) {
            continue;
        }
        std::vector<Column> columns;
        columns.reserve(cells->columns.size());
        for (const std::string& name : cells->columns) {
            columns.push_back({name});
        }
        Random random(graph.settings.seed, node.name);
        for (std::size_t row = 0; row < rows; ++row) {
            draw_cells(graph, node, random, columns);
        }
        for (Column& column : columns) {
            take_from_data(column, data, rows);
            by_name.try_emplace(frontend::folded(column.name), column);
        }
    }
    std::vector<Column> columns;
    columns.reserve(by_name.size());
    for (auto& [name, column] : by_name) {
        columns.push_back(std::move(column));
    }
    return frontend::Table::from_columns(std::move(columns),
                                         source == Source::Data ? "<made-up data>" : "<made-up queries>");
}

std::vector<std::string> complete_job(const Graph& graph, Job& job) {
    std::vector<std::string> notes;
    if (!job.has(Source::Data) && first_reader(graph, Source::Data) != nullptr && !job.time_column) {
        const frontend::Node* memory = smallest_memory(graph);
        const std::int64_t rows = memory != nullptr
                                      ? std::min(made_up_data_rows, std::get<op::Memory>(memory->op).capacity)
                                      : made_up_data_rows;
        job.tables.insert(
            job.tables.begin(),
            {Source::Data, make_up_table(graph, Source::Data, static_cast<std::size_t>(rows), {})});
        notes.push_back(fmt::format("With no --data, {} seeded rows were made up.", rows));
    }
    if (!job.has(Source::Query) && first_reader(graph, Source::Query) != nullptr) {
        job.tables.push_back(
            {Source::Query, make_up_table(graph, Source::Query, made_up_queries, job.data())});
        notes.push_back(fmt::format("With no --query, {} seeded queries were made up.", made_up_queries));
    }
    return notes;
}

} // namespace

Comparison compare(std::string_view model, const std::string& file, Job job, const CompileOptions& options,
                   const RunOptions& run_options) {
    const std::vector<frontend::Table> data = job.data();
    Comparison comparison{.notes = complete_job(frontend::read_model(model, file, data), job)};
    std::vector<std::exception_ptr> refusals;
    for (const std::string& name : target_names) {
        TargetResult& entry = comparison.targets.emplace_back(TargetResult{target_named(name)});
        CompileOptions for_target = options;
        for_target.target = entry.target;
        if (entry.target != Target::Spinnaker) {
            for_target.machine.reset();
        }
        try {
            entry.result = run(Program::compile(model, file, data, for_target), job, run_options);
        } catch (const UserError& error) {
            entry.refusal = error.what();
            refusals.push_back(std::current_exception());
        }
    }
    if (refusals.size() == target_names.size()) {
        std::rethrow_exception(refusals.front());
    }
    return comparison;
}

} // namespace sspmap::driver
