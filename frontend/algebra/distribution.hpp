#pragma once

#include <span>
#include <vector>

#include "frontend/algebra/field.hpp"
#include "frontend/support/random.hpp"

/// Densities on a grid, where unit mass means that their sum times the cell volume is 1.
namespace sspmap::frontend {

/// The grid on which a density, decode, sample, probability or expectation reads its operand.
[[nodiscard]] Grid reading_grid(const Graph& graph, NodeId node);

/// The counts along each axis of that grid.
[[nodiscard]] std::vector<int> reading_points(const Graph& graph, const Op& op);

/// The spaces over which an operator reads or keeps its operand. Empty for the others.
[[nodiscard]] std::span<const SpaceId> read_spaces(const Op& op);

/// Glad's correction: max(0, value - xi), with the xi >= 0 that makes the values sum to `mass`, or with 0
/// where there is none. They are then scaled to unit mass. One of them must be positive.
void correct(std::vector<double>& values, double mass, double cell_volume);

/// Turns the spectrum of a node's operand into a density on the node's grid. The graph must outlive it.
class DensityReader {
public:
    DensityReader(const Graph& graph, NodeId node);

    [[nodiscard]] const Field& field() const { return field_; }
    /// Whether the mass is that of the whole vector, and not what the grid holds of it.
    [[nodiscard]] bool keeps_true_mass() const { return kernel_sum_ > 0; }
    /// Empty without support.
    [[nodiscard]] std::vector<double> read(const Spectrum& spectrum, double noise) const;

private:
    Field field_;
    double kernel_sum_ = 0; ///< one SSP's field, summed over an endless grid; 0 if the grid's own sum is used
};

/// In nats.
[[nodiscard]] double entropy(const Grid& grid, std::span<const double> density);
[[nodiscard]] double mutual_information(const Grid& grid, std::span<const double> density);

/// The share of each grid point's cell that lies within the ranges and a box, or the ranges alone.
[[nodiscard]] std::vector<double> cell_shares(const Graph& graph, const Grid& grid,
                                              const op::Probability* box = nullptr);

/// Points one after another. They come one from each of `count` equal shares of the mass, in random order.
[[nodiscard]] std::vector<double> draw(const Graph& graph, const Grid& grid, std::span<const double> density,
                                       int count, Random& random);

} // namespace sspmap::frontend
