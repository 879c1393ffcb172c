#pragma once

#include <span>
#include <vector>

#include "frontend/graph.hpp"
#include "frontend/machine.hpp"

/// The linear algebra of the operators, shared by the exact level and the lowering to neurons.
/// Weights count a coefficient's conjugate twin, and are exactly 0 where a coefficient is not needed.
namespace sspmap::frontend {

/// The SSP of a point, with one coordinate for each of `spaces`.
[[nodiscard]] Spectrum encode_point(const Graph& graph, std::span<const SpaceId> spaces,
                                    std::span<const double> point);

/// What the host sends for an input or vector node: zeros if any of its cells is silent.
[[nodiscard]] Spectrum encode_cells(const Graph& graph, NodeId node, const Row& row);

[[nodiscard]] std::vector<double> to_real_vector(const Spectrum& spectrum, int dimensions);

/// similarity(a, b) = sum of weight[k] * Re(a[k] * conj(b[k])). The weights sum to 1.
[[nodiscard]] std::vector<double> similarity_weights(const Graph& graph, NodeId a, NodeId b);

/// One coefficient of a marginal: factor * operand[from], conjugated first if so marked.
struct Tap {
    std::size_t from = 0;
    bool conjugate = false;
    std::complex<double> factor;
};
[[nodiscard]] std::vector<Tap> marginal_taps(const Graph& graph, NodeId marginal);

/// The field of a vector v over some of its spaces is f(x) = Re sum of weight[k] * v[k] * conj(ssp(x)[k]).
/// Other spaces are summed out, or read at offset 0 if unbound. One SSP gives 1 at its own point.
[[nodiscard]] Spectrum field_weights(const Graph& graph, NodeId vector, std::span<const SpaceId> over);

/// Evenly spaced points that include both ends of each range, or every symbol. The last axis runs fastest.
struct Grid {
    std::vector<SpaceId> spaces;
    std::vector<std::vector<double>> coordinates; ///< for each axis
    double cell_volume = 1;

    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] std::vector<double> point(std::size_t index) const;
};
[[nodiscard]] Grid make_grid(const Graph& graph, std::span<const SpaceId> spaces,
                             std::span<const int> points);

/// For each space, the count that puts `per_length_scale` grid points in a length scale, or its symbols.
[[nodiscard]] std::vector<int> grid_points(const Graph& graph, std::span<const SpaceId> spaces,
                                           double per_length_scale);

} // namespace sspmap::frontend
