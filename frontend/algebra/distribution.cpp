#include "frontend/algebra/distribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/algebra/kernel.hpp"

namespace sspmap::frontend {
namespace {

/// The grid of a statistic or a sample is as fine as fits in this many points.
constexpr double preferred_grid_points = 65536;

double sum(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The part of a continuous axis that a grid point stands for.
Interval cell_of(const Space& space, std::span<const double> coordinates, double coordinate) {
    const double half = space.range.width() / static_cast<double>(coordinates.size() - 1) / 2;
    return {std::max(coordinate - half, space.range.low), std::min(coordinate + half, space.range.high)};
}

std::vector<double> axis_shares(const Graph& graph, const Grid& grid, std::size_t axis,
                                const op::Probability* box) {
    const Space& space = graph.spaces[grid.spaces[axis]];
    const auto& coordinates = grid.coordinates[axis];
    std::vector<double> shares(coordinates.size(), box == nullptr ? 1 : 0);
    if (space.discrete()) {
        if (box != nullptr) {
            for (const std::size_t symbol : box->symbols[axis]) {
                shares[symbol] = 1;
            }
        }
        return shares;
    }
    const Interval side = box != nullptr ? box->box[axis] : space.range;
    const double spacing = space.range.width() / static_cast<double>(coordinates.size() - 1);
    for (std::size_t i = 0; i < shares.size(); ++i) {
        const Interval cell = cell_of(space, coordinates, coordinates[i]);
        shares[i] = std::max(0.0, std::min(cell.high, side.high) - std::max(cell.low, side.low)) / spacing;
    }
    return shares;
}

/// Whether the vector's total mass and the declared kernel fix the density's scale. A slice has no known
/// mass, phases from elsewhere have no known kernel, and a lattice's Gaussian has no negative mass to shed.
bool has_true_scale(const Graph& graph, const Field& field) {
    const Phases phases = graph.settings.phases;
    if (field.conditioned() || phases == Phases::File || phases == Phases::Hexagonal) {
        return false;
    }
    const Grid& grid = field.grid();
    bool ripples = !on_lattice(graph, grid.spaces);
    for (std::size_t axis = 0; axis < grid.spaces.size(); ++axis) {
        const Space& space = graph.spaces[grid.spaces[axis]];
        if (space.discrete()) {
            continue;
        }
        if (space.periodic || grid.coordinates[axis][1] - grid.coordinates[axis][0] > space.length_scale) {
            return false; // the grid's sum is not the integral
        }
        ripples = ripples || space.kernel == Kernel::Sinc;
    }
    return ripples;
}

} // namespace

std::span<const SpaceId> read_spaces(const Op& op) {
    return std::visit(
        [](const auto& fields) -> std::span<const SpaceId> {
            if constexpr (requires { fields.over; }) {
                return fields.over;
            } else if constexpr (requires { fields.keep; }) {
                return fields.keep;
            } else {
                return {};
            }
        },
        op);
}

std::vector<int> reading_points(const Graph& graph, const Op& op) {
    if (const auto* density = std::get_if<op::Density>(&op)) {
        return density->points;
    }
    const auto over = read_spaces(op);
    for (double fineness = std::holds_alternative<op::Decode>(op) ? 2 : 16;; fineness /= 2) {
        auto points = grid_points(graph, over, fineness);
        if (fineness <= 1 || std::accumulate(points.begin(), points.end(), 1.0, std::multiplies<>()) <=
                                 preferred_grid_points) {
            return points;
        }
    }
}

Grid reading_grid(const Graph& graph, NodeId node) {
    const Op& op = graph.nodes[node].op;
    return make_grid(graph, read_spaces(op), reading_points(graph, op));
}

void correct(std::vector<double>& values, double mass, double cell_volume) {
    // Newton's method on a convex, piecewise linear function: xi only rises, and ends exactly.
    double xi = 0;
    while (true) {
        double above = 0;
        double count = 0;
        for (const double value : values) {
            above += value > xi ? value : 0;
            count += value > xi ? 1 : 0;
        }
        const double next = (above - mass) / count;
        if (!(next > xi)) {
            break;
        }
        xi = next;
    }
    for (double& value : values) {
        value = std::max(0.0, value - xi);
    }
    const double scale = 1 / (sum(values) * cell_volume);
    for (double& value : values) {
        value *= scale;
    }
}

DensityReader::DensityReader(const Graph& graph, NodeId node)
    : field_(graph, graph.nodes[node].operands[0], reading_grid(graph, node)) {
    if (has_true_scale(graph, field_)) {
        kernel_sum_ = 1 / field_.grid().cell_volume;
        for (const SpaceId space : field_.grid().spaces) {
            kernel_sum_ *= kernel_mass(graph.spaces[space]);
        }
    }
}

std::vector<double> DensityReader::read(const Spectrum& spectrum, double noise) const {
    const Spectrum terms = field_.terms(spectrum);
    std::vector<double> values = field_.on_grid(terms);
    if (!field_.supports(std::ranges::max(values), terms, noise)) {
        return {};
    }
    double positive = 0;
    for (const double value : values) {
        positive += std::max(0.0, value);
    }
    // Where negative weights cancel the mass, the correction would otherwise keep only the peak.
    const double mass = kernel_sum_ > 0 ? spectrum[0].real() * kernel_sum_ : sum(values);
    correct(values, mass > 0.01 * positive ? mass : positive, field_.grid().cell_volume);
    return values;
}

double entropy(const Grid& grid, std::span<const double> density) {
    double total = 0;
    for (const double p : density) {
        total -= p > 0 ? p * std::log(p) : 0;
    }
    return total * grid.cell_volume;
}

double mutual_information(const Grid& grid, std::span<const double> density) {
    const std::size_t width = grid.coordinates[1].size();
    std::vector<double> first(grid.coordinates[0].size());
    std::vector<double> second(width);
    for (std::size_t i = 0; i < density.size(); ++i) {
        first[i / width] += density[i] * grid.cell_volume;
        second[i % width] += density[i] * grid.cell_volume;
    }
    double total = 0;
    for (std::size_t i = 0; i < density.size(); ++i) {
        const double p = density[i] * grid.cell_volume;
        total += p > 0 ? p * std::log(p / first[i / width] / second[i % width]) : 0;
    }
    return std::max(0.0, total);
}

std::vector<double> cell_shares(const Graph& graph, const Grid& grid, const op::Probability* box) {
    std::vector<double> shares{1};
    for (std::size_t axis = 0; axis < grid.spaces.size(); ++axis) {
        const auto along = axis_shares(graph, grid, axis, box);
        std::vector<double> product;
        product.reserve(shares.size() * along.size());
        for (const double earlier : shares) {
            for (const double share : along) {
                product.push_back(earlier * share);
            }
        }
        shares = std::move(product);
    }
    return shares;
}

std::vector<double> draw(const Graph& graph, const Grid& grid, std::span<const double> density, int count,
                         Random& random) {
    std::vector<double> cumulative = cell_shares(graph, grid);
    std::ranges::transform(cumulative, density, cumulative.begin(), std::multiplies<>());
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());

    std::vector<int> strata(static_cast<std::size_t>(count));
    std::iota(strata.begin(), strata.end(), 0);
    random.shuffle(std::span(strata));
    std::vector<double> draws;
    for (const int stratum : strata) {
        const double level = (stratum + 1 - random.uniform()) / count * cumulative.back();
        const auto point = grid.point(
            static_cast<std::size_t>(std::ranges::lower_bound(cumulative, level) - cumulative.begin()));
        for (std::size_t axis = 0; axis < point.size(); ++axis) {
            const Space& space = graph.spaces[grid.spaces[axis]];
            if (space.discrete()) {
                draws.push_back(point[axis]);
            } else {
                const Interval cell = cell_of(space, grid.coordinates[axis], point[axis]);
                draws.push_back(random.uniform(cell.low, cell.high));
            }
        }
    }
    return draws;
}

} // namespace sspmap::frontend
