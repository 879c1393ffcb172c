#include "frontend/algebra/transform.hpp"

#include "nef/lowering/context.hpp"

namespace sspmap::nef {

Lowered lower_op(Context& context, const frontend::op::Transform& op) {
    const int dimensions = context.graph.basis.dimensions;
    std::vector<Sum> columns;
    for (std::size_t index = 0; index < context.node().operands.size(); ++index) {
        const Lowered& operand = context.operand(index);
        if (!frontend::is_vector(context.operand_type(index))) {
            columns.insert(columns.end(), operand.numbers.begin(), operand.numbers.end());
            continue;
        }
        frontend::for_each_part(dimensions, [&](std::size_t k, bool imaginary) {
            columns.push_back(imaginary ? operand.vector[k].imaginary : operand.vector[k].real);
        });
    }
    columns.push_back(constant(1));
    const std::vector<double> bounds = frontend::column_bounds(context.graph, context.node());
    for (std::size_t column = 0; column < columns.size(); ++column) {
        columns[column] = 1 / bounds[column] * columns[column];
    }

    std::vector<Sum> rows =
        context.builder.add(unit::Matrix{op.rows, op.columns, op.largest_term}, std::move(columns), op.rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        rows[row] = op.bounds[row] * rows[row];
    }
    if (op.gives_numbers) {
        return {.numbers = std::move(rows)};
    }
    Lowered result{.typical = 0.5 * context.node().type.bound};
    for (std::size_t k = 0; k < context.graph.basis.coefficients(); ++k) {
        result.vector.push_back({.bound = op.bounds[k]});
    }
    auto row = rows.begin();
    frontend::for_each_part(dimensions, [&](std::size_t k, bool imaginary) {
        (imaginary ? result.vector[k].imaginary : result.vector[k].real) = std::move(*row++);
    });
    return result;
}

} // namespace sspmap::nef
