#include "tools/driver/job.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "frontend/support/limits.hpp"

namespace sspmap::driver {
namespace {

namespace op = frontend::op;

bool is_silent(const frontend::Node& node, const frontend::Row& row, const std::vector<bool>& silent) {
    const auto operand_silent = [&](frontend::NodeId operand) { return silent[operand]; };
    return std::visit(
        [&]<typename Op>(const Op& op) {
            if constexpr (std::is_same_v<Op, op::Input> || std::is_same_v<Op, op::Vector>) {
                return op.cells.source != row.source ||
                       std::ranges::any_of(row.cells.subspan(op.cells.first_slot, op.cells.columns.size()),
                                           [](double cell) { return std::isnan(cell); });
            } else if constexpr (std::is_same_v<Op, op::Bind> || std::is_same_v<Op, op::Unbind>) {
                return std::ranges::any_of(node.operands, operand_silent);
            } else if constexpr (std::is_same_v<Op, op::Bundle> || std::is_same_v<Op, op::Marginal>) {
                return std::ranges::all_of(node.operands, operand_silent);
            } else {
                return false;
            }
        },
        node.op);
}

void require_short_intervals(const CheckedTable& checked) {
    constexpr double longest_s = limits::steps_per_row * frontend::seconds_per_step;
    const auto& seconds = checked.rows.seconds;
    const auto found = std::ranges::find_if(seconds, [](double held_s) { return held_s > longest_s; });
    if (found != seconds.end()) {
        throw UserError(checked.where(static_cast<std::size_t>(found - seconds.begin())),
                        fmt::format("this row holds for {:g} s, and the limit is {:g} s", *found, longest_s),
                        "the --time column is read as seconds; convert it if it is in other units");
    }
}

} // namespace

std::vector<frontend::Table> Job::data() const {
    std::vector<frontend::Table> result;
    for (const JobTable& entry : tables) {
        if (entry.source == frontend::Source::Data) {
            result.push_back(entry.table);
        }
    }
    return result;
}

bool Job::has(frontend::Source source) const {
    return std::ranges::find(tables, source, &JobTable::source) != tables.end();
}

const frontend::Cells* cells_of(const frontend::Node& node) {
    return std::visit(
        [](const auto& op) -> const frontend::Cells* {
            if constexpr (requires { op.cells; }) {
                return &op.cells;
            } else {
                return nullptr;
            }
        },
        node.op);
}

const frontend::Node* first_reader(const frontend::Graph& graph, frontend::Source source) {
    const auto found = std::ranges::find_if(graph.nodes, [source](const frontend::Node& node) {
        const frontend::Cells* cells = cells_of(node);
        return cells != nullptr && cells->source == source;
    });
    return found == graph.nodes.end() ? nullptr : &*found;
}

Location CheckedTable::where(std::size_t row) const {
    if (table.header().empty()) {
        return {table.name()};
    }
    Location place = table.where(row, 0);
    place.column = 0;
    return place;
}

CheckedTable check_table(const frontend::Graph& graph, const JobTable& table,
                         const std::optional<std::string>& time_column) {
    const bool is_data = table.source == frontend::Source::Data;
    CheckedTable checked{table.table, frontend::bind_rows(graph, table.table, table.source,
                                                          is_data ? time_column : std::nullopt)};
    require_short_intervals(checked);
    return checked;
}

MemoryLoad::MemoryLoad(const frontend::Graph& graph) : graph_(&graph), silent_(graph.nodes.size()) {
    for (frontend::NodeId node = 0; node < graph.nodes.size(); ++node) {
        const auto* memory = std::get_if<op::Memory>(&graph.nodes[node].op);
        if (memory != nullptr && memory->forget == 0) {
            memories_.push_back(node);
        }
    }
    held_.resize(memories_.size());
}

void MemoryLoad::add(const frontend::Row& row) {
    if (memories_.empty() || row.source != frontend::Source::Data) {
        return;
    }
    for (frontend::NodeId node = 0; node < memories_.back(); ++node) {
        silent_[node] = is_silent(graph_->nodes[node], row, silent_);
    }
    for (std::size_t index = 0; index < memories_.size(); ++index) {
        held_[index] += silent_[graph_->nodes[memories_[index]].operands.front()] ? 0 : 1;
    }
}

void MemoryLoad::require_room(std::span<const CheckedTable> tables) const {
    if (memories_.empty()) {
        return;
    }
    const auto capacity = [&](std::size_t index) {
        return std::get<op::Memory>(graph_->nodes[memories_[index]].op).capacity;
    };
    MemoryLoad after = *this;
    std::optional<std::size_t> overfull;
    Location first_excess;
    for (const CheckedTable& checked : tables) {
        for (std::size_t row = 0; row < checked.rows.count; ++row) {
            after.add(checked.rows[row]);
            for (std::size_t index = 0; !overfull && index < memories_.size(); ++index) {
                if (after.held_[index] > capacity(index)) {
                    overfull = index;
                    first_excess = checked.where(row);
                }
            }
        }
    }
    if (overfull) {
        const frontend::Node& node = graph_->nodes[memories_[*overfull]];
        throw UserError(first_excess,
                        fmt::format("memory \"{}\" has a capacity of {} rows, and this row is one too many",
                                    node.name, capacity(*overfull)),
                        fmt::format("compile with a \"capacity\" of at least {}, or with \"forget\", at {}",
                                    after.held_[*overfull], to_string(node.where)));
    }
}

} // namespace sspmap::driver
