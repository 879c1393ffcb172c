#include "tools/driver/job.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace sspmap::driver {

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
    return {table.table,
            frontend::bind_rows(graph, table.table, table.source, is_data ? time_column : std::nullopt)};
}

const frontend::Node* smallest_memory(const frontend::Graph& graph) {
    const frontend::Node* smallest = nullptr;
    for (const frontend::Node& node : graph.nodes) {
        const auto* memory = std::get_if<frontend::op::Memory>(&node.op);
        if (memory != nullptr && memory->forget == 0 &&
            (smallest == nullptr ||
             memory->capacity < std::get<frontend::op::Memory>(smallest->op).capacity)) {
            smallest = &node;
        }
    }
    return smallest;
}

void require_room(const frontend::Graph& graph, std::uint64_t fed, std::span<const CheckedTable> tables) {
    const frontend::Node* memory = smallest_memory(graph);
    if (memory == nullptr) {
        return;
    }
    const auto capacity = static_cast<std::uint64_t>(std::get<frontend::op::Memory>(memory->op).capacity);
    std::optional<Location> first_excess;
    for (const CheckedTable& checked : tables) {
        const std::size_t rows = checked.rows.source == frontend::Source::Data ? checked.rows.count : 0;
        if (!first_excess && fed + rows > capacity) {
            first_excess = checked.where(capacity - fed);
        }
        fed += rows;
    }
    if (first_excess) {
        throw UserError(*first_excess,
                        fmt::format("memory \"{}\" has a capacity of {} rows, and this row is one too many",
                                    memory->name, capacity),
                        fmt::format("compile with a \"capacity\" of at least {}, or with \"forget\", at {}",
                                    fed, to_string(memory->where)));
    }
}

} // namespace sspmap::driver
