#include "frontend/algebra/spectral.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "frontend/algebra/fourier.hpp"
#include "frontend/algebra/kernel.hpp"
#include "frontend/support/limits.hpp"

namespace sspmap::frontend {
namespace {

/// The plain dot product: scattered phases already follow the kernel's spectrum.
std::vector<double> even_weights(const Basis& basis) {
    std::vector<double> weights(basis.coefficients());
    for (std::size_t k = 0; k < weights.size(); ++k) {
        weights[k] = multiplicity(k, basis.dimensions) / static_cast<double>(basis.dimensions);
    }
    return weights;
}

/// Sums spaces out of scattered phases, by unbinding the SSP of their whole region. A real coefficient has
/// no frequency, so it holds the total mass both before and after.
std::complex<double> region_factor(const Graph& graph, std::span<const SpaceId> summed, std::size_t k) {
    std::complex<double> factor = 1;
    if (multiplicity(k, graph.basis.dimensions) == 2) {
        for (const SpaceId space : summed) {
            factor *= std::conj(mean_phasor(graph, space, k)) * kernel_cells(graph.spaces[space]);
        }
    }
    return factor;
}

/// Binds one coordinate in. On a lattice, every phasor is a power of the first, so one sine serves them all.
void bind_coordinate(const Graph& graph, SpaceId space, double coordinate, Spectrum& spectrum) {
    const double place = position(graph, space, coordinate);
    const auto& frequencies = graph.basis.frequencies[space];
    const double per_turn = graph.basis.periods[space] / (2 * std::numbers::pi);
    const auto first = std::polar(1.0, per_turn > 0 ? place / per_turn : 0);
    Spectrum powers{1};
    powers.reserve(per_turn > 0 ? spectrum.size() : 0);
    for (std::size_t k = 0; k < spectrum.size(); ++k) {
        const double multiple = std::abs(frequencies[k]) * per_turn + 0.5;
        if (!(per_turn > 0 && multiple < static_cast<double>(spectrum.size()))) {
            spectrum[k] *= std::polar(1.0, frequencies[k] * place);
            continue;
        }
        const auto power = static_cast<std::size_t>(static_cast<int>(multiple));
        while (powers.size() <= power) {
            powers.push_back(powers.back() * first);
        }
        spectrum[k] *= frequencies[k] < 0 ? std::conj(powers[power]) : powers[power];
    }
}

} // namespace

Spectrum encode_point(const Graph& graph, std::span<const SpaceId> spaces, std::span<const double> point) {
    Spectrum spectrum(graph.basis.coefficients(), 1);
    for (std::size_t axis = 0; axis < spaces.size(); ++axis) {
        bind_coordinate(graph, spaces[axis], point[axis], spectrum);
    }
    return spectrum;
}

Spectrum encode_cells(const Graph& graph, NodeId node, const Row& row) {
    const auto* input = std::get_if<op::Input>(&graph.nodes[node].op);
    const Cells& cells = input != nullptr ? input->cells : std::get<op::Vector>(graph.nodes[node].op).cells;
    if (cells.source == row.source && !row.cells.empty()) {
        const auto values = row.cells.subspan(cells.first_slot, cells.columns.size());
        if (std::ranges::none_of(values, [](double cell) { return std::isnan(cell); })) {
            return input != nullptr ? encode_point(graph, input->spaces, values) : to_spectrum(values);
        }
    }
    return Spectrum(graph.basis.coefficients());
}

std::vector<double> similarity_weights(const Graph& graph, NodeId a, NodeId b) {
    const auto spaces = spaces_of(graph.nodes[a].type, graph.nodes[b].type);
    return on_lattice(graph, spaces) ? LatticeRows(graph, {spaces, {}}).weights() : even_weights(graph.basis);
}

std::vector<Tap> marginal_taps(const Graph& graph, NodeId marginal) {
    const Node& node = graph.nodes[marginal];
    const auto spaces =
        split_spaces(graph.nodes[node.operands[0]].type, std::get<op::Marginal>(node.op).keep);
    std::vector<Tap> taps(graph.basis.coefficients());
    if (!on_lattice(graph, spaces.read)) {
        for (std::size_t k = 0; k < taps.size(); ++k) {
            taps[k] = {k, false, region_factor(graph, spaces.summed, k)};
        }
        return taps;
    }
    const LatticeRows rows(graph, spaces);
    for (std::size_t k = 0; k < taps.size(); ++k) {
        if (const auto match = rows.projection(k)) {
            taps[k] = {match->coefficient, match->conjugate, 1};
        }
    }
    return taps;
}

Spectrum field_weights(const Graph& graph, NodeId vector, std::span<const SpaceId> over) {
    const auto spaces = split_spaces(graph.nodes[vector].type, over);
    const bool lattice = on_lattice(graph, spaces.read);
    const auto real = lattice ? LatticeRows(graph, spaces).weights() : even_weights(graph.basis);
    Spectrum weights(real.begin(), real.end());
    for (std::size_t k = 0; !lattice && k < weights.size(); ++k) {
        weights[k] *= region_factor(graph, spaces.summed, k);
    }
    return weights;
}

std::size_t Grid::size() const {
    std::size_t count = 1;
    for (const auto& axis : coordinates) {
        count *= axis.size();
    }
    return count;
}

std::vector<double> Grid::point(std::size_t index) const {
    std::vector<double> result(coordinates.size());
    for (std::size_t axis = coordinates.size(); axis-- > 0;) {
        result[axis] = coordinates[axis][index % coordinates[axis].size()];
        index /= coordinates[axis].size();
    }
    return result;
}

Grid make_grid(const Graph& graph, std::span<const SpaceId> spaces, std::span<const int> points) {
    Grid grid{{spaces.begin(), spaces.end()}};
    for (std::size_t axis = 0; axis < spaces.size(); ++axis) {
        const Space& space = graph.spaces[spaces[axis]];
        auto& coordinates = grid.coordinates.emplace_back(
            space.discrete() ? space.symbols.size() : static_cast<std::size_t>(points[axis]));
        const auto last = static_cast<double>(coordinates.size() - 1);
        for (std::size_t i = 0; i < coordinates.size(); ++i) {
            const auto index = static_cast<double>(i);
            coordinates[i] =
                space.discrete() ? index : std::lerp(space.range.low, space.range.high, index / last);
        }
        grid.cell_volume *= space.discrete() ? 1 : space.range.width() / last;
    }
    return grid;
}

std::vector<int> grid_points(const Graph& graph, std::span<const SpaceId> spaces, double per_length_scale) {
    std::vector<int> points;
    for (const SpaceId id : spaces) {
        const Space& space = graph.spaces[id];
        const double count =
            space.discrete()
                ? static_cast<double>(space.symbols.size())
                : std::ceil(per_length_scale * std::max(2.0, space.range.width() / space.length_scale)) + 1;
        points.push_back(static_cast<int>(std::min(count, 2.0 * limits::grid_points)));
    }
    return points;
}

} // namespace sspmap::frontend
