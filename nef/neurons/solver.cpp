#include "nef/neurons/solver.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <numeric>

namespace sspmap::nef {
namespace {

/// What a short window leaves of a neuron's spike noise. Decoders are regularised against it.
constexpr double nominal_noise_gain = 4e-6;

double past_intercept(const Tuning& tuning, const double* input) {
    return std::inner_product(tuning.direction.begin(), tuning.direction.end(), input, -tuning.intercept);
}

/// The summed rates of each group at the eval points, and the moments of its neurons' rates.
struct Activity {
    Eigen::MatrixXd rates;
    Eigen::VectorXd irregular; ///< neurons between silence and saturation
    Eigen::VectorXd roughness; ///< variance of the rates about their measured curves
    Eigen::VectorXd squares;
    double spikes_per_step = 0;
};

Activity measure_activity(const Shape& shape, const Solution& solution, const Eigen::VectorXd& weights) {
    const auto groups = static_cast<Eigen::Index>(solution.layout.back().group + 1);
    Activity activity{Eigen::MatrixXd::Zero(weights.size(), groups), Eigen::VectorXd::Zero(groups),
                      Eigen::VectorXd::Zero(groups), Eigen::VectorXd::Zero(groups)};
    for (std::size_t neuron = 0; neuron < solution.layout.size(); ++neuron) {
        const Tuning& tuning = solution.layout[neuron];
        const auto group = static_cast<Eigen::Index>(tuning.group);
        for (Eigen::Index point = 0; point < weights.size(); ++point) {
            const double rate = solution.curves[neuron]->rate(
                past_intercept(tuning, &shape.eval_points[point * shape.inputs]));
            activity.rates(point, group) += rate;
            const double irregular = rate > 0 && rate < 0.999 ? weights[point] : 0;
            activity.irregular[group] += irregular;
            activity.roughness[group] += irregular * solution.curves[neuron]->roughness();
            activity.squares[group] += weights[point] * rate * rate;
            activity.spikes_per_step += weights[point] * rate;
        }
    }
    return activity;
}

void fit_decoders(const Shape& shape, Solution& solution, double weight_variance) {
    const auto points = static_cast<Eigen::Index>(shape.eval_points.size() / shape.inputs);
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(points);
    std::ranges::copy(shape.eval_weights, weights.begin());
    weights /= weights.sum();

    Eigen::MatrixXd targets(shape.outputs, points);
    for (Eigen::Index point = 0; point < points; ++point) {
        shape.target(std::span(shape.eval_points).subspan(point * shape.inputs, shape.inputs),
                     std::span(targets.col(point).data(), shape.outputs));
    }
    const Activity activity = measure_activity(shape, solution, weights);
    const Eigen::MatrixXd rates = weights.cwiseSqrt().asDiagonal() * activity.rates;
    const Eigen::MatrixXd wanted = weights.cwiseSqrt().asDiagonal() * targets.transpose();

    // The floor keeps silent and duplicate neurons from making the system singular.
    const Eigen::VectorXd ridge =
        (nominal_noise_gain * activity.irregular + activity.roughness + weight_variance * activity.squares)
            .array() +
        1e-10;
    Eigen::MatrixXd gram = ridge.asDiagonal();
    gram.selfadjointView<Eigen::Lower>().rankUpdate(rates.transpose());
    const Eigen::MatrixXd decoders = gram.llt().solve(rates.transpose() * wanted);

    const auto outputs = static_cast<double>(shape.outputs);
    const Eigen::VectorXd power = decoders.rowwise().squaredNorm() / outputs;
    solution.error = {.decoding =
                          (rates * decoders - wanted).squaredNorm() / outputs + power.dot(activity.roughness),
                      .rounding = weight_variance * power.dot(activity.squares),
                      .spike_power = power.dot(activity.irregular)};
    solution.spikes_per_step = activity.spikes_per_step;
    for (Eigen::Index output = 0; output < decoders.cols(); ++output) {
        for (const Tuning& tuning : solution.layout) {
            solution.design.decoders.push_back(decoders(static_cast<Eigen::Index>(tuning.group), output));
        }
    }
}

double nominal_variance(const Solution& solution) {
    return solution.error.decoding + solution.error.rounding +
           nominal_noise_gain * solution.error.spike_power;
}

} // namespace

double rounding_variance(int weight_bits) {
    // At full width the sums that decoders feed take wide weights, which leaves only the last whole unit.
    return std::pow(weight_bits >= 8 ? 2e-4 : 0.8 * std::exp2(-weight_bits), 2);
}

void Solution::respond(std::span<const double> input, std::span<double> outputs) const {
    std::ranges::fill(outputs, 0);
    const bool inhibitable = input.size() > layout.front().direction.size();
    for (std::size_t neuron = 0; neuron < layout.size(); ++neuron) {
        const double rate = curves[neuron]->rate(past_intercept(layout[neuron], input.data()) -
                                                 (inhibitable ? 4 * input.back() : 0));
        for (std::size_t output = 0; rate > 0 && output < outputs.size(); ++output) {
            outputs[output] += rate * design.decoders[output * layout.size() + neuron];
        }
    }
}

Solution Solver::solve_layout(const Shape& shape, Layout layout, Pulse pulse, Curves& curves) const {
    Solution solution{.design = tune(family_, shape.style, layout), .layout = std::move(layout)};
    solution.design.role = shape.role;
    solution.design.outputs = shape.outputs;
    // A steady curve only shifts with the intercept, but the climb from rest depends on it.
    const auto key_of = [&](const Tuning& tuning) {
        return std::tuple(tuning.width, pulse.hold_steps > 0 ? tuning.intercept : 0);
    };
    std::map<Pulse, Layout> unmeasured;
    for (const Tuning& tuning : solution.layout) {
        if (curves.try_emplace(key_of(tuning)).second) {
            const bool constant = tuning.intercept + tuning.width < 0;
            unmeasured[constant ? Pulse{} : pulse].push_back(tuning);
        }
    }
    for (const auto& [own_pulse, tunings] : unmeasured) {
        auto tuning = tunings.begin();
        for (TuningCurve& curve : TuningCurve::measure(family_, shape.style, tunings, own_pulse)) {
            curves[key_of(*tuning++)] = std::make_shared<TuningCurve>(std::move(curve));
        }
    }
    for (const Tuning& tuning : solution.layout) {
        solution.curves.push_back(curves[key_of(tuning)]);
    }
    if (shape.target) {
        fit_decoders(shape, solution, rounding_variance(weight_bits_));
        return solution;
    }
    solution.design.decoders = {1};
    return solution;
}

ShapePtr Solver::square(double filter_steps, double input_quantum, bool binary) {
    ShapePtr& shape = squares_[{filter_steps, input_quantum, binary}];
    shape = shape ? shape : square_shape(filter_steps, input_quantum, binary);
    return shape;
}

const Solutions& Solver::solve(const ShapePtr& shape, Pulse pulse) {
    Solutions& solutions = solved_[{shape, pulse}];
    if (!solutions.empty()) {
        return solutions;
    }
    Curves curves;
    std::size_t choice = 0;
    for (std::size_t size = 0; size < shape->sizes; ++size) {
        // Layouts run from coarse to fine, and more neurons never favour a coarser one.
        std::vector<Layout> layouts = shape->layouts(size);
        Solution best = solve_layout(*shape, std::move(layouts[choice]), pulse, curves);
        for (std::size_t next = choice + 1; next < layouts.size(); ++next) {
            Solution finer = solve_layout(*shape, std::move(layouts[next]), pulse, curves);
            if (nominal_variance(finer) < nominal_variance(best)) {
                best = std::move(finer);
                choice = next;
            } else if (best.error.decoding < 1e-3) {
                break;
            }
        }
        solutions.push_back(std::make_shared<Solution>(std::move(best)));
        if (nominal_variance(*solutions.back()) < enough_ * enough_) {
            break;
        }
    }
    return solutions;
}

Solution product_from_square(const Solution& square, const Shape& shape, NeuronFamily family, bool complex) {
    const int angles = complex ? 6 : 2;
    Solution product;
    std::vector<double> imaginary_decoders;
    for (int turn = 0; turn < angles; ++turn) {
        // Exact halves and zeros keep opposite encoders exact opposites.
        const auto cosine = [](double sixths) {
            const double value = std::cos(sixths * std::numbers::pi / 3);
            return std::round(value * 112) / 112;
        };
        const double sixths = 6.0 * turn / angles;
        for (const double sign : {1.0, -1.0}) {
            const double x = cosine(sixths);
            const double y = cosine(sixths - 1.5);
            const double share = sign * (complex ? 1.0 / 3 : 1.0 / 4);
            for (std::size_t rung = 1; rung < square.layout.size(); ++rung) {
                Tuning tuning = square.layout[rung];
                tuning.direction = complex ? std::vector{x, y, sign * x, sign * y} : std::vector{x, sign * x};
                product.layout.push_back(std::move(tuning));
                product.curves.push_back(square.curves[rung]);
                product.design.decoders.push_back(share * cosine(2 * sixths) * square.design.decoders[rung]);
                imaginary_decoders.push_back(share * cosine(2 * sixths - 1.5) * square.design.decoders[rung]);
            }
        }
    }
    std::vector<double> decoders = std::move(product.design.decoders);
    if (complex) {
        decoders.insert(decoders.end(), imaginary_decoders.begin(), imaginary_decoders.end());
    }
    product.design = tune(family, shape.style, product.layout);
    product.design.role = shape.role;
    product.design.outputs = complex ? 2 : 1;
    product.design.decoders = std::move(decoders);

    // Each output adds six squares with weights of (cosine / 3), or two with weights of 1 / 4.
    const double gain = complex ? 1.0 / 3 : 1.0 / 8;
    product.error = {gain * square.error.decoding, gain * square.error.rounding,
                     gain * square.error.spike_power};
    product.spikes_per_step = angles * (square.spikes_per_step - 1);
    return product;
}

} // namespace sspmap::nef
