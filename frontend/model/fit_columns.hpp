#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/model/outline.hpp"
#include "frontend/tables/table.hpp"

/// The columns of the data that a model is fitted to.
namespace sspmap::frontend {

struct TableColumn {
    const Table* table = nullptr;
    std::size_t index = 0;
};

/// For each of a node's columns, where the data has it. Queries need not be like the data, so a node that
/// reads them only borrows data columns of the same names.
[[nodiscard]] std::vector<std::vector<TableColumn>>
find_columns(const NodeOutline& node, const std::vector<std::string>& names, std::span<const Table> data);

/// Without the missing cells.
[[nodiscard]] std::vector<double> sorted_numbers(const std::vector<TableColumn>& columns);

/// For when nothing could be fitted to `columns`. If there are any, the data is what needs mending.
void refuse_if_empty(const std::vector<TableColumn>& columns, const std::string& subject);

} // namespace sspmap::frontend
