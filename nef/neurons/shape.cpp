#include "nef/neurons/shape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "frontend/support/random.hpp"

namespace sspmap::nef {
namespace {

using std::numbers::pi;
using Directions = std::vector<std::vector<double>>;

constexpr std::size_t most_groups = 256;

void add_neuron(Layout& layout, std::vector<double> direction, double intercept, double width,
                bool new_group = true) {
    const std::size_t group = layout.empty() ? 0 : layout.back().group + (new_group ? 1 : 0);
    layout.push_back({std::move(direction), intercept, width, group});
}

void add_constant_neuron(Layout& layout, std::size_t inputs) {
    add_neuron(layout, std::vector<double>(inputs), -0.1, 0.05);
}

std::vector<double> evenly_spaced(double low, double high, std::size_t count) {
    std::vector<double> points(count);
    for (std::size_t index = 0; index < count; ++index) {
        points[index] = low + (high - low) * static_cast<double>(index) / static_cast<double>(count - 1);
    }
    return points;
}

/// Scales each direction so that its projection of the cube spans [-1, 1].
Directions spanning_cube(Directions directions) {
    for (std::vector<double>& direction : directions) {
        double reach = 0;
        for (const double part : direction) {
            reach += std::abs(part);
        }
        for (double& part : direction) {
            part /= reach;
        }
    }
    return directions;
}

/// The diagonals of each pair of axes give every product; more directions give finer detail.
std::vector<Directions> ridge_sets(std::size_t inputs) {
    if (inputs == 1) {
        return {{{1}}};
    }
    Directions directions;
    const auto add = [&](std::size_t first, std::size_t second, double angle) {
        directions.emplace_back(inputs);
        directions.back()[first] = std::cos(angle);
        directions.back()[second] = std::sin(angle);
    };
    std::vector<Directions> sets;
    for (const int lines : {2, 4, 8, 12, 20}) {
        directions.clear();
        for (std::size_t first = 0; first < inputs; ++first) {
            for (std::size_t second = first + 1; second < inputs; ++second) {
                for (int line = 0; line < lines; ++line) {
                    add(first, second, pi / 4 + pi * line / lines);
                }
            }
        }
        sets.push_back(spanning_cube(directions));
        if (inputs > 2 && lines == 4) {
            break;
        }
    }
    Random random(0, "ridges");
    for (std::size_t count = 16; inputs > 2 && count <= 64; count *= 2) {
        directions.assign(count, std::vector<double>(inputs));
        for (std::vector<double>& direction : directions) {
            std::ranges::generate(direction, [&] { return random.normal(); });
        }
        sets.push_back(spanning_cube(directions));
    }
    return sets;
}

/// The intercept and width of one of a ray's neurons. Linear neurons make overlapping ramps that saturate, so
/// that only a few are irregular at a time and their decoders stay small. Classic ones cannot saturate.
std::pair<double, double> rung_of(frontend::NeuronChoice neuron, double rung, double count) {
    if (neuron == frontend::NeuronChoice::Lif) {
        const double intercept = -1.05 + 1.95 * (rung + 0.5) / count;
        // Few distinct widths, so that few tuning curves need measuring.
        return {intercept, std::exp2(std::round(3 * std::log2(std::max(1 - intercept, 0.25))) / 3)};
    }
    const double overlap = std::max(1.0, std::round(count / 5));
    const double spacing = 1.03 / (count - overlap / 2 + (count > 1 ? 0 : 0.5));
    return {(rung - overlap / 2) * spacing, count > 1 ? overlap * spacing : 1.6};
}

/// Exactly `neurons` neurons: a few for the constant, and the rest both ways along each ridge. A lone
/// constant would have a decoder so much larger than the others that they would be rounded coarsely beside
/// it.
Layout ridge_layout(const Directions& ridges, std::size_t neurons, frontend::NeuronChoice neuron) {
    Layout layout;
    add_constant_neuron(layout, ridges.front().size());
    layout.resize(1 + neurons / 128, layout.front());
    const std::size_t rays = 2 * ridges.size();
    const std::size_t groups = std::clamp<std::size_t>(most_groups / rays, 2, 48);
    for (std::size_t ray = 0; ray < rays; ++ray) {
        std::vector<double> direction = ridges[ray / 2];
        for (double& part : direction) {
            part *= ray % 2 == 0 ? 1 : -1;
        }
        const std::size_t count = (neurons - layout.size()) / (rays - ray);
        for (std::size_t rung = 0; rung < count; ++rung) {
            const auto [intercept, width] =
                rung_of(neuron, static_cast<double>(rung), static_cast<double>(count));
            add_neuron(layout, direction, intercept, width,
                       rung == 0 || rung * groups / count != (rung - 1) * groups / count);
        }
    }
    return layout;
}

std::vector<double> cube_points(std::size_t inputs) {
    if (inputs == 1) {
        return evenly_spaced(-1, 1, 401);
    }
    Random random(0, "eval points");
    std::vector<double> points(1200 * inputs);
    // Some points land on the faces, where a fit would otherwise be free to stray.
    std::ranges::generate(points, [&] { return std::clamp(random.uniform(-1.05, 1.05), -1.0, 1.0); });
    return points;
}

double rms_slope(const Shape& shape) {
    constexpr double nudge = 0.02;
    std::vector<double> here(shape.outputs);
    std::vector<double> there(shape.outputs);
    double squares = 0;
    double count = 0;
    for (std::size_t first = 0; first < shape.eval_points.size(); first += 7 * shape.inputs) {
        std::vector<double> point(&shape.eval_points[first], &shape.eval_points[first] + shape.inputs);
        shape.target(point, here);
        double& moved = point[first / shape.inputs % shape.inputs];
        moved -= std::copysign(nudge, moved);
        shape.target(point, there);
        for (std::size_t output = 0; output < shape.outputs; ++output, ++count) {
            squares += std::pow((here[output] - there[output]) / nudge, 2);
        }
    }
    return std::sqrt(squares / count);
}

} // namespace

ShapePtr function_shape(std::size_t inputs, std::size_t outputs, Target target,
                        const frontend::EnsembleOverrides& overrides, double filter_steps,
                        bool steady_input) {
    Shape shape{.role = "function", .inputs = inputs, .outputs = outputs, .target = std::move(target)};
    const bool classic = overrides.neuron == frontend::NeuronChoice::Lif;
    shape.style.neuron = overrides.neuron;
    shape.style.filter_steps = filter_steps;
    shape.style.input_quantum = steady_input ? 0.02 : 0.12;
    shape.style.intercepts = {-0.55, 1};
    shape.settle_filters += classic ? 40 / shape.style.filter_steps : 0;
    shape.eval_points = cube_points(inputs);
    shape.slope = rms_slope(shape);
    shape.curvature = 2 * shape.slope;
    shape.wide_weights = true;
    shape.sizes = overrides.neurons ? 1 : 7;
    shape.layouts = [inputs, fixed = overrides.neurons, neuron = overrides.neuron,
                     sets = ridge_sets(inputs)](std::size_t size) {
        const std::size_t neurons =
            fixed ? std::max(static_cast<std::size_t>(*fixed), 2 * inputs + 1) : 1 + ((12 * inputs) << size);
        std::vector<Layout> layouts;
        for (const Directions& ridges : sets) {
            if (layouts.empty() || 4 * ridges.size() <= neurons) {
                layouts.push_back(ridge_layout(ridges, neurons, neuron));
            }
        }
        return layouts;
    };
    return std::make_shared<Shape>(std::move(shape));
}

ShapePtr phasor_shape(double half_turns, bool inhibitable) {
    static constexpr std::array rungs_per_half_turn{2.0, 3.0, 4.5, 7.0, 11.0, 18.0};
    const double radians = half_turns * pi;
    Shape shape{.role = "encoder", .inputs = 1, .outputs = 2};
    shape.style = {.filter_steps = 6,
                   .reach = 1.2,
                   .intercepts = {-0.1, 1.05},
                   .input_quantum = 0.1,
                   .inhibitable = inhibitable};
    shape.target = [radians](std::span<const double> x, std::span<double> y) {
        y[0] = std::cos(radians * x[0]);
        y[1] = std::sin(radians * x[0]);
    };
    shape.eval_points = evenly_spaced(-1.02, 1.02, 101 + static_cast<std::size_t>(60 * half_turns));
    shape.slope = radians / std::numbers::sqrt2;
    shape.curvature = radians * shape.slope / 2;
    shape.wide_weights = true;
    shape.sizes = rungs_per_half_turn.size();
    shape.layouts = [half_turns](std::size_t size) {
        const int rungs = static_cast<int>(std::ceil(std::max(half_turns, 0.7) * rungs_per_half_turn[size]));
        const double spacing = 1.03 / (rungs + 0.5);
        Layout layout;
        add_constant_neuron(layout, 1);
        add_neuron(layout, {1}, -std::min(spacing / 2, 0.1), spacing / 2 + std::min(spacing / 2, 0.1));
        add_neuron(layout, {-1}, -std::min(spacing / 2, 0.1), spacing / 2 + std::min(spacing / 2, 0.1));
        for (const double side : {1.0, -1.0}) {
            for (int rung = 0; rung < rungs; ++rung) {
                add_neuron(layout, {side}, (rung + 0.5) * spacing, spacing);
            }
        }
        return std::vector<Layout>{layout};
    };
    return std::make_shared<Shape>(std::move(shape));
}

ShapePtr entropy_shape(bool rectified, bool tall) {
    constexpr double floor = 0.005;
    std::vector edges{0.0, floor, 0.012, 0.028, 0.062};
    const std::vector upper =
        tall ? std::vector{0.11, 0.18, 0.28, 0.4, 0.55, 0.74, 1.05} : std::vector{0.14, 0.33, 1.05};
    edges.insert(edges.end(), upper.begin(), upper.end());
    // Mirrored ramps leave exactly nothing where the field is only noise, which is most of a grid.
    const std::size_t mirrored = rectified ? (tall ? 7 : 6) : 2;

    Shape shape{.role = "entropy", .inputs = 1, .outputs = rectified ? 3U : 2U};
    shape.style = {
        .filter_steps = 40, .reach = 1.3, .intercepts = {0, tall ? 0.75 : 0.4}, .input_quantum = 0.08};
    shape.slope = 2;
    shape.curvature = 1 / floor;
    shape.target = [rectified](std::span<const double> x, std::span<double> y) {
        y[0] = rectified ? std::max(x[0], 0.0) : x[0];
        // Within the floor, the slope is the mean logarithm that the tail of a Gaussian has there.
        y[1] = y[0] *
               (std::abs(y[0]) > floor ? std::log(std::abs(y[0])) : std::log(floor) - (rectified ? 0 : 0.5));
        if (rectified) {
            y[2] = std::max(-x[0], 0.0);
        }
    };
    for (int point = 0; point < 194; ++point) {
        const double p = std::pow(1.04, -point);
        for (const double x : {p, p < edges[mirrored] ? -p : 0}) {
            shape.eval_points.push_back(x);
            shape.eval_weights.push_back(floor / std::max(std::abs(x), 2 * floor));
        }
    }
    Layout layout;
    for (std::size_t edge = 0; edge + 1 < edges.size(); ++edge) {
        add_neuron(layout, {1}, edges[edge], edges[edge + 1] - edges[edge]);
        if (edge < mirrored) {
            add_neuron(layout, {-1}, edges[edge], edges[edge + 1] - edges[edge]);
        }
    }
    shape.layouts = [layout](std::size_t /*size*/) { return std::vector<Layout>{layout}; };
    return std::make_shared<Shape>(std::move(shape));
}

ShapePtr rectifier_shape(std::string role, double intercept, double width, double filter_steps, double reach,
                         double slope, double settle_filters) {
    Shape shape{.role = std::move(role), .inputs = 1, .outputs = 1};
    shape.style = {.filter_steps = filter_steps, .reach = reach, .intercepts = {intercept, intercept}};
    shape.slope = slope;
    shape.settle_filters = settle_filters;
    Layout layout;
    add_neuron(layout, {1}, intercept, width);
    shape.layouts = [layout](std::size_t /*size*/) { return std::vector<Layout>{layout}; };
    return std::make_shared<Shape>(std::move(shape));
}

ShapePtr square_shape(double filter_steps, double input_quantum, bool binary) {
    static constexpr std::array rungs{1, 2, 3, 4, 5, 6, 8, 12, 16, 24};
    Shape shape{.role = "product", .inputs = 1, .outputs = 1};
    shape.style = {
        .filter_steps = filter_steps, .reach = 2.5, .intercepts = {-0.1, 2}, .input_quantum = input_quantum};
    shape.target = [](std::span<const double> x, std::span<double> y) { y[0] = x[0] * x[0]; };
    if (binary) {
        // At 1 the two squares cancel, whatever they are.
        shape.eval_points = {0, 2};
        shape.layouts = [](std::size_t /*size*/) {
            Layout layout;
            add_constant_neuron(layout, 1);
            add_neuron(layout, {1}, 0.4, 2.2);
            return std::vector<Layout>{layout};
        };
        return std::make_shared<Shape>(std::move(shape));
    }
    shape.eval_points = evenly_spaced(0, 2.04, 103);
    for (const double x : shape.eval_points) {
        // The sum of two sinusoids is more often small than large.
        shape.eval_weights.push_back(1.4 - x / 2);
    }
    shape.sizes = rungs.size();
    shape.layouts = [](std::size_t size) {
        const double spacing = 2 / (rungs[size] + 0.5);
        Layout layout;
        add_constant_neuron(layout, 1);
        for (int rung = 0; rung < rungs[size]; ++rung) {
            const double intercept = (rung + 0.5) * spacing;
            add_neuron(layout, {1}, intercept, 2.4 - intercept);
        }
        return std::vector<Layout>{layout};
    };
    return std::make_shared<Shape>(std::move(shape));
}

} // namespace sspmap::nef
