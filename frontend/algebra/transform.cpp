#include "frontend/algebra/transform.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "frontend/support/text.hpp"

namespace sspmap::frontend {

std::vector<double> column_bounds(const Graph& graph, const Node& transform) {
    std::vector<double> bounds;
    for (const NodeId operand : transform.operands) {
        const Type& type = graph.nodes[operand].type;
        if (is_vector(type)) {
            bounds.insert(bounds.end(), static_cast<std::size_t>(graph.settings.dimensions.value()),
                          type.bound);
            continue;
        }
        for (const Interval range : type.ranges) {
            const double most = std::max(-range.low, range.high);
            bounds.push_back(most > 0 ? most : 1);
        }
    }
    bounds.push_back(1);
    return bounds;
}

void require_matrix(const Graph& graph, const Node& transform, std::span<const double> matrix,
                    const Location& where) {
    const auto& fields = std::get<op::Transform>(transform.op);
    if (matrix.size() != fields.rows * fields.columns) {
        throw UserError(where, fmt::format("this matrix does not fit {}", in_quotes(transform.name)),
                        fmt::format("give {} rows of {} numbers", fields.rows, fields.columns));
    }
    const std::vector<double> bounds = column_bounds(graph, transform);
    for (std::size_t index = 0; index < matrix.size(); ++index) {
        const double most =
            fields.largest_term * fields.bounds[index / fields.columns] / bounds[index % fields.columns];
        if (!(std::abs(matrix[index]) <= most * (1 + 1e-9))) {
            throw UserError(where,
                            fmt::format("row {}, column {} of the matrix of {} is {:g}, past {:g}",
                                        index / fields.columns + 1, index % fields.columns + 1,
                                        in_quotes(transform.name), matrix[index], most),
                            R"(scale the matrix down, or raise the node's "bound" or "largest_term")");
        }
    }
}

} // namespace sspmap::frontend
