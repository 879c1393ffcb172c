#pragma once

#include <optional>
#include <vector>

#include "frontend/model/periods.hpp"

namespace sspmap::frontend {

/// Phases that are whole multiples of one frequency on each axis.
struct Lattice {
    std::vector<double> periods;        ///< for each space of the group
    std::vector<std::vector<int>> rows; ///< [row][column]: one of each conjugate pair, and not 0
    double least_weight = 1;
    double error = 0;
};

/// Plans lattices for one group. Its arguments must outlive it.
class LatticePlanner {
public:
    /// `most_rows` limits every plan.
    LatticePlanner(const Graph& graph, const Group& group, std::size_t most_rows);

    /// The heaviest points that leave at most `error` in each readout's kernel. Empty if too many.
    [[nodiscard]] std::optional<Lattice> plan(double error) const;
    /// The most accurate lattice that fits.
    [[nodiscard]] std::optional<Lattice> best() const;

    /// Fills rows 1 to `rows` of the basis. Rows beyond the lattice's own repeat it, and are never read.
    void write(const Lattice& lattice, std::size_t rows, Basis& basis) const;

private:
    const Graph& graph_;
    const Group& group_;
    std::size_t most_rows_;
    std::vector<SymbolCode> codes_; ///< for each space of the group
    bool has_codes_ = true;
};

} // namespace sspmap::frontend
