#include "nef/host/matrix.hpp"

#include <cmath>

#include "frontend/algebra/transform.hpp"
#include "nef/lowering/circuit.hpp"

namespace sspmap::nef {

std::vector<std::int8_t> matrix_weights(const frontend::Graph& graph, const frontend::Node& transform,
                                        std::span<const double> matrix) {
    const auto& fields = std::get<frontend::op::Transform>(transform.op);
    const std::vector<double> column_bounds = frontend::column_bounds(graph, transform);
    std::vector<std::int8_t> weights(2 * matrix.size());
    for (std::size_t row = 0, entry = 0; row < fields.rows; ++row) {
        const double scale = unit::Matrix::full_weight / (fields.largest_term * fields.bounds[row]);
        for (const double bound : column_bounds) {
            const double weight = std::nearbyint(scale * bound * matrix[entry]);
            weights[2 * entry] = static_cast<std::int8_t>(weight);
            weights[2 * entry + 1] = static_cast<std::int8_t>(-weight);
            ++entry;
        }
    }
    return weights;
}

} // namespace sspmap::nef
