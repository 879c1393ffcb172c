#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nef/lowering/functions.hpp"

/// The operators whose state moves with time: integrators in a loop with feed-forward ensembles.
namespace sspmap::nef {
namespace {

using frontend::seconds_per_step;

/// One state variable in [-1, 1].
class State {
public:
    /// `speed` and `stiffness` are for a step. The speed is a bound; the flow cannot go faster.
    State(Context& context, double speed, double stiffness, double start, int neurons = 0,
          bool corrected = false)
        : owner_(context.builder.owner), limit_width_(std::max(0.07, 3 * speed)),
          flow_{.speed = std::max(speed, 1e-7),
                .stiffness = stiffness,
                .start = start,
                .reach = 1.08 + limit_width_,
                .corrected = corrected,
                .neurons = neurons},
          outputs_(context.builder.open_loop(flow_, 2)) {
        if (speed > 0.25 || stiffness > 0.5) {
            throw UserError(
                context.node().where,
                fmt::format("\"{}\" can change too fast for steps of 1 ms: by {:.0f}% of its range in one",
                            context.node().name, 50 * std::max(speed, stiffness / 2)),
                "slow its time down, widen its state's ranges, or narrow its inputs'");
        }
    }

    /// The state as it will be `steps` from now, to first order.
    [[nodiscard]] Sum ahead(double steps = 0) const {
        return outputs_[0] + steps * flow_.speed * outputs_[1];
    }

    /// `change` is for a step. Two neurons push back at the ends of the range, as the exact level's clamp
    /// does.
    void drive(Context& context, const Sum& change) const {
        CircuitBuilder& builder = context.builder;
        builder.owner = owner_;
        const unit::Population limit{rectifier_shape("limit", 1.01, limit_width_, 8, flow_.reach, 0)};
        const Sum push_back =
            builder.add(limit, {ahead()}, 1)[0] - builder.add(limit, {-1.0 * ahead()}, 1)[0];
        builder.close_loop(outputs_[0], flow_,
                           {1 / flow_.speed * change - 1.25 * push_back,
                            builder.send({.kind = LineKind::Running}),
                            flow_.start == 0 ? Sum{} : builder.send({.kind = LineKind::Start})});
    }

private:
    frontend::NodeId owner_;
    double limit_width_;
    unit::Flow flow_;
    std::vector<Sum> outputs_;
};

/// A position on a periodic axis, held as a point on a circle so that it never meets an end.
struct Dial {
    State cosine;
    State sine;
    double radians_per_unit = 0;
    double speed = 0; ///< in radians a step

    [[nodiscard]] Phasor phasor(double steps = 0) const {
        return {cosine.ahead(steps), sine.ahead(steps), 1};
    }
};

Dial make_dial(Context& context, const frontend::Space& space, double start, double speed) {
    const double radians_per_unit = std::numbers::pi / half_width(space.range);
    const double turn = std::max(speed * radians_per_unit, 1e-4);
    return {State(context, 1.2 * turn, turn, std::cos(radians_per_unit * start)),
            State(context, 1.2 * turn, turn, std::sin(radians_per_unit * start)), radians_per_unit, turn};
}

/// dz/dt = (i * turn + pull * (1 - |z|^2)) * z, where the second term holds the radius at 1.
void drive_dial(Context& context, const Dial& dial, const Sum& change) {
    CircuitBuilder& builder = context.builder;
    const Phasor z = dial.phasor(ensemble_latency(context.options, {}));
    const Sum squared = builder.multiply(z.real, 1, z.real, 1, false) +
                        builder.multiply(z.imaginary, 1, z.imaginary, 1, false);
    const Phasor rate{0.1 * dial.speed * (constant(1) - squared), dial.radians_per_unit * change, dial.speed};
    const Phasor motion = builder.multiply(rate, z, false);
    dial.cosine.drive(context, motion.real);
    dial.sine.drive(context, motion.imaginary);
}

Phasor power(CircuitBuilder& builder, const Phasor& base, long exponent) {
    if (exponent < 0) {
        return conjugate(power(builder, base, -exponent));
    }
    if (exponent <= 1) {
        return exponent == 1 ? base : Phasor{constant(1), {}, 1};
    }
    const Phasor half = power(builder, base, exponent / 2);
    return builder.multiply(half, exponent % 2 == 0 ? half : builder.multiply(half, base, false), false);
}

/// For each axis, h^2 times the slope of the correction's similarity to the position.
std::vector<Sum> pull_of(Context& context, const frontend::op::Integrate& op, frontend::NodeId position) {
    const std::vector<double> weights = frontend::similarity_weights(context.graph, *op.correction, position);
    std::vector<Sum> pulls(op.spaces.size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
        const Phasor offset = context.builder.multiply(context.nodes[*op.correction].vector[k],
                                                       conjugate(context.nodes[position].vector[k]), false);
        for (std::size_t axis = 0; axis < pulls.size(); ++axis) {
            const frontend::SpaceId space = op.spaces[axis];
            const double h = context.graph.spaces[space].length_scale;
            append(pulls[axis], offset.imaginary,
                   weights[k] * context.graph.basis.frequencies[space][k] * h * h);
        }
    }
    std::ranges::transform(pulls, pulls.begin(), merged);
    return pulls;
}

} // namespace

Lowered lower_op(Context& context, const frontend::op::Dynamics& op) {
    const std::vector<frontend::Interval>& ranges = context.node().type.ranges;
    const std::size_t count = ranges.size();
    Arguments arguments = gather_arguments(context);
    arguments.ranges.insert(arguments.ranges.begin(), ranges.begin(), ranges.end());
    const Target rates = centred_expressions(op.expressions, count, arguments.ranges, context.node().where);
    const Target changes = [rates, ranges](std::span<const double> x, std::span<double> y) {
        rates(x, y);
        for (std::size_t index = 0; index < y.size(); ++index) {
            y[index] *= seconds_per_step / half_width(ranges[index]);
        }
    };
    const SplitFunction function(changes, arguments.ranges.size(), count,
                                 op.ensemble.neuron == frontend::NeuronChoice::Linear);

    // A fixed count of neurons is shared between the integrators and the ensembles.
    frontend::EnsembleOverrides overrides = op.ensemble;
    int flow_neurons = 0;
    if (overrides.neurons) {
        const int states = static_cast<int>(count);
        flow_neurons =
            std::clamp(*overrides.neurons / states / (function.has_ensembles() ? 2 : 1) - 2, 6, 96);
        *overrides.neurons = std::max(*overrides.neurons - states * (flow_neurons + 2), 1);
    }

    std::vector<State> states;
    std::vector<Sum> now;
    std::vector<Sum> ahead;
    Lowered result;
    for (std::size_t index = 0; index < count; ++index) {
        const frontend::Interval range = ranges[index];
        states.emplace_back(context, function.largest(index), function.steepest(),
                            (op.start[index] - middle(range)) / half_width(range), flow_neurons);
        now.push_back(states.back().ahead());
        ahead.push_back(states.back().ahead(ensemble_latency(context.options, overrides)));
        result.numbers.push_back(constant(middle(range)) + half_width(range) * now.back());
    }
    now.insert(now.end(), arguments.numbers.begin(), arguments.numbers.end());
    ahead.insert(ahead.end(), arguments.numbers.begin(), arguments.numbers.end());
    const std::vector<Sum> decoded = function.build(context, now, ahead, overrides);
    for (std::size_t index = 0; index < count; ++index) {
        states[index].drive(context, decoded[index]);
    }
    return result;
}

Lowered lower_op(Context& context, const frontend::op::Integrate& op) {
    const frontend::NodeId id = context.builder.owner;
    const double pull =
        op.correction ? op.gain_per_s * seconds_per_step * context.graph.nodes[*op.correction].type.bound : 0;
    std::vector<std::variant<State, Dial>> axes;
    std::vector<Sum> positions;
    std::vector<frontend::Interval> ranges;
    for (std::size_t axis = 0; axis < op.spaces.size(); ++axis) {
        const frontend::Space& space = context.graph.spaces[op.spaces[axis]];
        const frontend::Interval velocity = context.operand_type(0).ranges[axis];
        const double speed =
            seconds_per_step * std::max(-velocity.low, velocity.high) + pull * space.length_scale;
        if (space.periodic) {
            axes.emplace_back(make_dial(context, space, op.start[axis], speed));
            positions.emplace_back();
            ranges.emplace_back();
            continue;
        }
        const double half = half_width(space.range);
        const State state(context, speed / half, pull, (op.start[axis] - middle(space.range)) / half, 0,
                          op.correction.has_value());
        axes.emplace_back(state);
        positions.push_back(constant(middle(space.range)) + half * state.ahead());
        ranges.push_back(space.range);
    }

    Lowered result{.vector = encode_numbers(context, op.spaces, positions, ranges, {}),
                   .numbers = positions,
                   .typical = 1};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const Dial* dial = std::get_if<Dial>(&axes[axis]);
        for (std::size_t k = 0; dial != nullptr && k < result.vector.size(); ++k) {
            const long turns =
                std::lround(context.graph.basis.frequencies[op.spaces[axis]][k] / dial->radians_per_unit);
            result.vector[k] = context.builder.multiply(result.vector[k],
                                                        power(context.builder, dial->phasor(), turns), false);
        }
    }

    context.loops.emplace_back([&context, &op, id, axes] {
        context.builder.owner = id;
        const std::vector<Sum> pulls =
            op.correction ? pull_of(context, op, id) : std::vector<Sum>(axes.size());
        for (std::size_t axis = 0; axis < axes.size(); ++axis) {
            const Sum change =
                seconds_per_step * (context.operand(0).numbers[axis] + op.gain_per_s * pulls[axis]);
            if (const Dial* dial = std::get_if<Dial>(&axes[axis])) {
                drive_dial(context, *dial, change);
            } else {
                std::get<State>(axes[axis])
                    .drive(context, 1 / half_width(context.graph.spaces[op.spaces[axis]].range) * change);
            }
        }
    });
    return result;
}

} // namespace sspmap::nef
