#include "nef/lowering/functions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/algebra/expression.hpp"
#include "frontend/support/random.hpp"

namespace sspmap::nef {
namespace {

constexpr double negligible = 1e-9;

/// Seeded points of the cube, half of them on its faces and corners, where extremes tend to lie.
std::vector<std::vector<double>> probe_points(std::size_t inputs, std::size_t count) {
    Random random(0, "function probes");
    std::vector<std::vector<double>> points(count, std::vector<double>(inputs));
    for (std::size_t point = 0; point < count; ++point) {
        const double spread = point % 2 == 0 ? 1 : 3;
        std::ranges::generate(points[point],
                              [&] { return std::clamp(random.uniform(-spread, spread), -1.0, 1.0); });
    }
    return points;
}

std::vector<double> evaluate(const Target& function, std::span<const double> point, std::size_t outputs) {
    std::vector<double> values(outputs);
    function(point, values);
    return values;
}

double filter_steps(const LoweringOptions& options, const frontend::EnsembleOverrides& overrides) {
    const bool classic = overrides.neuron == frontend::NeuronChoice::Lif;
    if (!overrides.synapse_s) {
        return classic ? 5 : options.function_filter_steps;
    }
    // On Loihi a longer filter leaves the weights too few bits, and a shorter one makes the rate a staircase.
    const frontend::Interval possible = options.filters_lag ? frontend::Interval{1, 1000}
                                        : classic           ? frontend::Interval{4, 10}
                                                            : frontend::Interval{5, 20};
    return std::clamp(*overrides.synapse_s / frontend::seconds_per_step, possible.low, possible.high);
}

/// For each output, a label for each input: equal where they act together, and none where it has no effect.
std::vector<std::vector<std::optional<std::size_t>>> find_sets(const Target& function, std::size_t inputs,
                                                               const std::vector<double>& largest) {
    const std::size_t outputs = largest.size();
    std::vector labels(outputs, std::vector<std::optional<std::size_t>>(inputs));
    const auto points = probe_points(inputs, inputs <= 6 ? 256 : 32);
    for (std::size_t first = 0; first < inputs; ++first) {
        for (std::size_t second = 0; second <= first; ++second) {
            for (std::size_t trial = 0; trial + 1 < points.size(); ++trial) {
                std::vector<double> point = points[trial];
                const std::vector<double> neither = evaluate(function, point, outputs);
                point[first] = points[trial + 1][first];
                const std::vector<double> one = evaluate(function, point, outputs);
                point[second] = points[trial + 1][second];
                const std::vector<double> both = evaluate(function, point, outputs);
                point[first] = points[trial][first];
                const std::vector<double> other = evaluate(function, point, outputs);
                for (std::size_t output = 0; output < outputs; ++output) {
                    const double mixed = first == second
                                             ? one[output] - neither[output]
                                             : both[output] - one[output] - other[output] + neither[output];
                    if (std::abs(mixed) > negligible * largest[output]) {
                        auto& label = labels[output];
                        label[first] = label[first].value_or(first);
                        label[second] = label[second].value_or(second);
                        std::ranges::replace(label, std::optional(label[first]),
                                             std::optional(label[second]));
                    }
                }
            }
        }
    }
    return labels;
}

} // namespace

SplitFunction::SplitFunction(const Target& function, std::size_t inputs, std::size_t outputs,
                             bool linear_part)
    : inputs_(inputs), constants_(evaluate(function, std::vector<double>(inputs), outputs)),
      slopes_(outputs, std::vector<double>(inputs)), largest_(outputs) {
    constexpr double nudge = 0.05;
    for (const std::vector<double>& point : probe_points(inputs, 512)) {
        const std::vector<double> values = evaluate(function, point, outputs);
        std::vector<double> slopes(outputs);
        for (std::size_t input = 0; input < inputs; ++input) {
            std::vector<double> near = point;
            near[input] -= std::copysign(nudge, near[input]);
            const std::vector<double> moved = evaluate(function, near, outputs);
            for (std::size_t output = 0; output < outputs; ++output) {
                slopes[output] = std::hypot(slopes[output], (moved[output] - values[output]) / nudge);
            }
        }
        for (std::size_t output = 0; output < outputs; ++output) {
            largest_[output] = std::max(largest_[output], std::abs(values[output]));
            steepest_ = std::max(steepest_, slopes[output]);
        }
    }

    std::map<std::vector<std::size_t>, std::vector<std::size_t>> outputs_of_set;
    const auto labels = find_sets(function, inputs, largest_);
    for (std::size_t output = 0; output < outputs; ++output) {
        std::map<std::size_t, std::vector<std::size_t>> sets;
        for (std::size_t input = 0; input < inputs; ++input) {
            if (const auto label = labels[output][input]) {
                sets[*label].push_back(input);
            }
        }
        for (const auto& [label, set] : sets) {
            outputs_of_set[set].push_back(output);
        }
    }
    for (const auto& [set, its_outputs] : outputs_of_set) {
        add_part(function, set, its_outputs, linear_part);
    }
}

void SplitFunction::add_part(const Target& function, std::vector<std::size_t> inputs,
                             const std::vector<std::size_t>& outputs, bool linear_part) {
    const std::size_t all_outputs = constants_.size();
    const auto at = [function, inputs, all_outputs, all_inputs = inputs_](std::span<const double> x) {
        std::vector<double> point(all_inputs);
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            point[inputs[index]] = x[index];
        }
        return evaluate(function, point, all_outputs);
    };
    const std::vector<double> at_origin = at(std::vector<double>(inputs.size()));

    Part part{.inputs = inputs};
    std::vector<std::vector<double>> removed; // for each output: its slopes, then its offset
    for (const std::size_t output : outputs) {
        std::vector<double> line(inputs.size());
        for (std::size_t index = 0; linear_part && index < inputs.size(); ++index) {
            std::vector<double> x(inputs.size());
            x[index] = 1;
            line[index] = at(x)[output] / 2;
            x[index] = -1;
            line[index] -= at(x)[output] / 2;
            slopes_[output][inputs[index]] = line[index];
        }
        frontend::Interval rest{at_origin[output], at_origin[output]};
        for (const std::vector<double>& x : probe_points(inputs.size(), 512)) {
            const double value = at(x)[output] - std::inner_product(x.begin(), x.end(), line.begin(), 0.0);
            rest = {std::min(rest.low, value), std::max(rest.high, value)};
        }
        constants_[output] += middle(rest) - at_origin[output];
        if (half_width(rest) > negligible * largest_[output]) {
            line.push_back(middle(rest));
            removed.push_back(line);
            part.outputs.push_back(output);
            part.scales.push_back(half_width(rest));
        }
    }
    part.target = [at, removed, kept = part.outputs, scales = part.scales](std::span<const double> x,
                                                                           std::span<double> y) {
        const std::vector<double> values = at(x);
        for (std::size_t index = 0; index < kept.size(); ++index) {
            const double line =
                std::inner_product(x.begin(), x.end(), removed[index].begin(), removed[index].back());
            y[index] = (values[kept[index]] - line) / scales[index];
        }
    };
    if (!part.outputs.empty()) {
        parts_.push_back(std::move(part));
    }
}

std::vector<Sum> SplitFunction::build(Context& context, std::span<const Sum> inputs,
                                      std::span<const Sum> ensemble_inputs,
                                      frontend::EnsembleOverrides overrides) const {
    std::vector<Sum> results;
    for (std::size_t output = 0; output < constants_.size(); ++output) {
        const bool offset = std::abs(constants_[output]) > negligible * largest_[output];
        results.push_back(constant(offset ? constants_[output] : 0));
        for (std::size_t input = 0; input < inputs_; ++input) {
            if (std::abs(slopes_[output][input]) > negligible * largest_[output]) {
                results[output] = results[output] + slopes_[output][input] * inputs[input];
            }
        }
    }
    if (overrides.neurons && !parts_.empty()) {
        *overrides.neurons /= static_cast<int>(parts_.size());
    }
    for (const Part& part : parts_) {
        std::vector<Sum> chosen;
        chosen.reserve(part.inputs.size());
        for (const std::size_t input : part.inputs) {
            chosen.push_back(ensemble_inputs[input]);
        }
        const bool steady =
            std::ranges::all_of(chosen, [&](const Sum& sum) { return context.builder.reads_host(sum); });
        const unit::Population ensemble{function_shape(chosen.size(), part.outputs.size(), part.target,
                                                       overrides, filter_steps(context.options, overrides),
                                                       steady)};
        const std::vector<Sum> decoded = context.builder.add(ensemble, chosen, part.outputs.size());
        for (std::size_t index = 0; index < decoded.size(); ++index) {
            results[part.outputs[index]] = results[part.outputs[index]] + part.scales[index] * decoded[index];
        }
    }
    return results;
}

std::optional<std::vector<Sum>> as_weights(const Target& function, std::span<const Sum> inputs,
                                           std::size_t outputs) {
    std::vector<double> point(inputs.size());
    const std::vector<double> offsets = evaluate(function, point, outputs);
    std::vector<std::vector<double>> slopes(outputs);
    for (double& coordinate : point) {
        coordinate = 1;
        const std::vector<double> values = evaluate(function, point, outputs);
        for (std::size_t output = 0; output < outputs; ++output) {
            slopes[output].push_back(values[output] - offsets[output]);
        }
        coordinate = 0;
    }
    for (const std::vector<double>& x : probe_points(inputs.size(), 512)) {
        const std::vector<double> values = evaluate(function, x, outputs);
        for (std::size_t output = 0; output < outputs; ++output) {
            const std::vector<double>& row = slopes[output];
            const double line = std::inner_product(x.begin(), x.end(), row.begin(), offsets[output]);
            const double swing = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
            if (std::abs(values[output] - line) > negligible * swing) {
                return std::nullopt;
            }
        }
    }
    std::vector<Sum> sums;
    for (std::size_t output = 0; output < outputs; ++output) {
        std::vector<Tap> taps = constant(offsets[output]);
        for (std::size_t input = 0; input < inputs.size(); ++input) {
            append(taps, inputs[input], slopes[output][input]);
        }
        sums.push_back(merged(std::move(taps)));
    }
    return sums;
}

Arguments gather_arguments(const Context& context) {
    Arguments arguments;
    for (std::size_t operand = 0; operand < context.node().operands.size(); ++operand) {
        const std::vector<frontend::Interval>& ranges = context.operand_type(operand).ranges;
        for (std::size_t index = 0; index < ranges.size(); ++index) {
            arguments.numbers.push_back(centred(context.operand(operand).numbers[index], ranges[index]));
            arguments.ranges.push_back(ranges[index]);
        }
    }
    return arguments;
}

Target centred_expressions(const std::vector<std::string>& texts, std::size_t x_count,
                           std::vector<frontend::Interval> ranges, const Location& where) {
    const auto expressions =
        std::make_shared<frontend::Expressions>(texts, x_count, ranges.size() - x_count, where);
    return [expressions, ranges = std::move(ranges), where](std::span<const double> x, std::span<double> y) {
        std::vector<double> variables;
        variables.reserve(x.size());
        for (std::size_t index = 0; index < x.size(); ++index) {
            variables.push_back(std::lerp(ranges[index].low, ranges[index].high, (x[index] + 1) / 2));
        }
        expressions->evaluate(variables, y);
        if (!std::ranges::all_of(y, [](double value) { return std::isfinite(value); })) {
            throw UserError(where, "an expression is not finite everywhere in the ranges of its variables",
                            "narrow the ranges, or guard it, as in 1 / max(x0, 0.1)");
        }
    };
}

double ensemble_latency(const LoweringOptions& options, const frontend::EnsembleOverrides& overrides) {
    const bool lags = options.filters_lag || overrides.neuron == frontend::NeuronChoice::Lif;
    return 1 + options.conversion_steps + (lags ? filter_steps(options, overrides) - 1 : 0);
}

} // namespace sspmap::nef
