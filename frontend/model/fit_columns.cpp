#include "frontend/model/fit_columns.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "frontend/model/fields.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {

std::vector<std::vector<TableColumn>>
find_columns(const NodeOutline& node, const std::vector<std::string>& names, std::span<const Table> data) {
    std::vector<std::vector<TableColumn>> found(names.size());
    for (const Table& table : data) {
        if (read_source(node.json) == Source::Data || std::ranges::all_of(names, [&](const auto& name) {
                return table.find_column(name).has_value();
            })) {
            const auto indices =
                table.columns(names, fmt::format("{} {}", op_name(node.op), in_quotes(node.name)));
            for (std::size_t i = 0; i < names.size(); ++i) {
                found[i].push_back({&table, indices[i]});
            }
        }
    }
    return found;
}

std::vector<double> sorted_numbers(const std::vector<TableColumn>& columns) {
    std::vector<double> numbers;
    for (const auto& [table, index] : columns) {
        std::ranges::copy_if(table->numbers(index), std::back_inserter(numbers),
                             [](double cell) { return std::isfinite(cell); });
    }
    std::ranges::sort(numbers);
    return numbers;
}

void refuse_if_empty(const std::vector<TableColumn>& columns, const std::string& subject) {
    if (!columns.empty()) {
        const auto& [table, index] = columns.front();
        throw UserError(table->where(0, index),
                        fmt::format("every cell of column {} is empty or NA, so {} cannot be fitted to it",
                                    in_quotes(table->header()[index]), subject),
                        "check that this is the right file and column");
    }
}

} // namespace sspmap::frontend
