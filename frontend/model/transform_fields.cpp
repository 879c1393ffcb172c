#include "frontend/model/transform_fields.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "frontend/algebra/transform.hpp"
#include "frontend/model/fields.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

/// Loihi scales rewritable weights by at most seven powers of two.
constexpr Interval largest_terms{1.0 / 32, 2};

std::size_t vector_parts(const Graph& graph, const Node& node) {
    if (!graph.settings.dimensions) {
        throw UserError(node.where,
                        fmt::format("the size of the matrix of {} is not known", in_quotes(node.name)),
                        R"(set the model's "dimensions")");
    }
    return static_cast<std::size_t>(*graph.settings.dimensions);
}

std::vector<double> row_bounds(const JsonValue& json, const op::Transform& fields) {
    if (!json.is_array()) {
        return std::vector(fields.rows, read_positive(json));
    }
    std::vector<double> given;
    std::ranges::transform(fields.gives_numbers
                               ? one_for_each(json, fields.rows, "number")
                               : one_for_each(json, fields.rows / 2 + 1, "Fourier coefficient"),
                           std::back_inserter(given), read_positive);
    if (fields.gives_numbers) {
        return given;
    }
    std::vector<double> bounds;
    for_each_part(static_cast<int>(fields.rows),
                  [&](std::size_t k, bool /*imaginary*/) { bounds.push_back(given[k]); });
    return bounds;
}

} // namespace

void read_transform(const Graph& graph, const JsonValue& json, const Node& node, op::Transform& fields) {
    const auto numbers = json.find("numbers");
    fields.gives_numbers = numbers.has_value();
    fields.rows = numbers ? static_cast<std::size_t>(numbers->integer(1, limits::matrix_side))
                          : vector_parts(graph, node);
    std::size_t parts = 0;
    for (const NodeId operand : node.operands) {
        const Type& type = graph.nodes[operand].type;
        parts += is_vector(type) ? vector_parts(graph, node) : type.ranges.size();
    }
    if (std::max(fields.rows, parts) > limits::matrix_side) {
        throw UserError(node.where,
                        fmt::format("the matrix of {} is {} by {}, past the limit of {} either way",
                                    in_quotes(node.name), fields.rows, parts, limits::matrix_side),
                        "use fewer dimensions or operands");
    }
    fields.columns = parts + 1;
    fields.bounds = row_bounds(json.at("bound"), fields);
    if (const auto largest = json.find("largest_term")) {
        fields.largest_term = read_within(*largest, largest_terms);
    }
    if (const auto matrix = json.find("matrix")) {
        for (const JsonValue& row : one_for_each(*matrix, fields.rows, "part of the result")) {
            std::ranges::transform(one_for_each(row, fields.columns, "part of the operands, and the offset"),
                                   std::back_inserter(fields.matrix), read_number);
        }
        require_matrix(graph, node, fields.matrix, matrix->where());
    }
}

} // namespace sspmap::frontend
