#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "frontend/model/scatter.hpp"
#include "frontend/support/files.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

constexpr std::size_t most_file_bytes = 256 * limits::mebibyte;
/// Wide enough for phases that were stored in single precision.
constexpr double rounding = 1e-5;

bool is_conjugate_symmetric(const std::vector<double>& values, std::size_t rows, std::size_t columns) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double twin = values[(rows - i / columns) % rows * columns + i % columns];
        if (std::abs(values[i] + twin) > rounding * (1 + std::abs(twin))) {
            return false;
        }
    }
    return true;
}

} // namespace

PhaseMatrix read_phase_matrix(const std::string& file, std::optional<int> dimensions, const Location& where) {
    const auto refuse = [&](const std::string& problem) {
        return UserError(where, fmt::format("the phases in {} {}", in_quotes(file), problem),
                         "save a conjugate-symmetric matrix with a row for each dimension, or only its rows "
                         "1 to (d - 1) / 2");
    };
    PhaseMatrix matrix{where, 0, parse_npy(read_file(file, most_file_bytes), file)};
    auto& [shape, values] = matrix.phases;
    if (shape.size() == 1) {
        shape.push_back(1);
    }
    if (shape.size() != 2 || values.empty() ||
        !std::ranges::all_of(values, [](double phase) { return std::abs(phase) < 1e9; })) {
        throw refuse("are not a matrix of finite numbers");
    }
    const bool whole = is_conjugate_symmetric(values, shape[0], shape[1]);
    if (!whole && std::all_of(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(shape[1]),
                              [](double phase) { return phase == 0; })) {
        throw refuse("start with a row of zeros, but are not conjugate-symmetric");
    }
    std::size_t length = whole ? shape[0] : 2 * shape[0] + 1;
    length += !whole && dimensions == static_cast<int>(length + 1) ? 1 : 0;
    if (length < 3 || length > limits::dimensions) {
        throw refuse(
            fmt::format("give {} dimensions, outside the limits of 3 to {}", length, limits::dimensions));
    }
    matrix.dimensions = static_cast<int>(length);
    if (dimensions && *dimensions != matrix.dimensions) {
        throw refuse(fmt::format("give {} dimensions, but the model sets {}", length, *dimensions));
    }
    if (whole) {
        values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(shape[1]));
        shape[0] = (length - 1) / 2;
    }
    values.resize(shape[0] * shape[1]);
    return matrix;
}

void copy_phases(const Graph& graph, const PhaseMatrix& matrix, Basis& basis) {
    const std::size_t rows = matrix.phases.shape[0];
    const std::size_t columns = matrix.phases.shape[1];
    const auto numeric = std::ranges::count(graph.spaces, false, &Space::discrete);
    if (static_cast<std::size_t>(numeric) != columns) {
        throw UserError(
            matrix.where,
            fmt::format("the phases have {} columns, but the model has {} numeric spaces", columns, numeric),
            "give one column for each, in the order in which they are written");
    }
    std::size_t column = 0;
    for (SpaceId id = 0; id < graph.spaces.size(); ++id) {
        const Space& space = graph.spaces[id];
        if (space.discrete()) {
            scatter_symbols(graph, id, rows, basis);
            continue;
        }
        for (std::size_t row = 0; row < rows; ++row) {
            const double frequency = basis.frequencies[id][row + 1] =
                matrix.phases.values[row * columns + column] / space.length_scale;
            const double turns = frequency * space.range.width() / (2 * std::numbers::pi);
            if (space.periodic && std::abs(turns - std::round(turns)) > rounding * (1 + std::abs(turns))) {
                throw UserError(
                    matrix.where,
                    fmt::format("the phases do not repeat over the periodic space {}", in_quotes(space.name)),
                    "make each a whole multiple of 2 pi * length_scale / period");
            }
        }
        ++column;
    }
}

} // namespace sspmap::frontend
