#include "nef/sizing/sensitivity.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace sspmap::nef {
namespace {

/// Rows often repeat, and equal rows give equal spikes, so noise averages over only this many.
constexpr double independent_rows = 48;
/// Errors that depend on the row's value partly cancel between rows.
constexpr double steady_share_kept = 0.25;
/// The square of a bias is not linear in the noise behind it, so it is taken as a tangent at this size.
constexpr double usual_bias = 0.008;
/// An error in a derivative is followed for a second.
constexpr double horizon_steps = 1000;
/// Where two vectors match, every product of their similarity squares a difference near 0, and all err alike.
constexpr double product_correlation = 0.4;

/// The sensitivity of a unit's signal inputs, from the total of its outputs'.
struct Backward {
    Sensitivity out;
    std::span<const Sum> inputs;

    [[nodiscard]] Sensitivity scaled(double factor) const {
        Sensitivity in;
        in.add(out, factor);
        return in;
    }

    /// An error that reaches both operands adds up before it is squared.
    Sensitivity operator()(const unit::Product& /*product*/) const {
        return scaled(inputs[0] == inputs[inputs.size() / 2] ? 1 : 0.5);
    }
    Sensitivity operator()(const unit::Population& population) const {
        const Shape& shape = *population.shape;
        Sensitivity in = scaled(shape.slope * shape.slope);
        in.bent_noise +=
            out.steady * usual_bias * shape.curvature / (6 * std::pow(shape.style.filter_steps, 2));
        return in;
    }
    Sensitivity operator()(const unit::Recall& recall) const {
        return {.steady = out.steady / static_cast<double>(recall.rows)};
    }
    /// The matrix is not known yet, so each row is taken to have a length of 1.
    Sensitivity operator()(const unit::Matrix& matrix) const {
        return scaled(1 / static_cast<double>(matrix.columns));
    }
    Sensitivity operator()(const unit::Memory& memory) const {
        return {.steady = out.steady * std::max(steady_share_kept, 1 / memory.capacity),
                .pulse_noise = out.steady / std::min(memory.capacity, independent_rows),
                .carried_noise = out.steady / (memory.capacity * memory.capacity)};
    }
    Sensitivity operator()(const unit::Flow& flow) const {
        const double steps = std::min(flow.per_row ? 1e9 : horizon_steps,
                                      (flow.per_row ? 1 : 10) / std::max(flow.stiffness, 1e-9));
        const double steady = out.steady * std::pow(std::min(flow.speed * steps, 10.0), 2);
        return {.steady = steady * steady_share_kept,
                .pulse_noise = flow.per_row ? steady * flow.stiffness / 2 : 0};
    }
    Sensitivity operator()(const auto& /*passes*/) const { return out; }
};

/// The inputs that carry a value, as opposed to a gate or key.
std::span<const Sum> signal_inputs(const Unit& unit) {
    const std::span<const Sum> inputs = unit.inputs;
    if (const auto* recall = std::get_if<unit::Recall>(&unit.kind)) {
        return inputs.subspan(1, recall->rows);
    }
    if (const auto* population = std::get_if<unit::Population>(&unit.kind)) {
        return inputs.first(population->shape->inputs);
    }
    const bool all =
        std::holds_alternative<unit::Product>(unit.kind) || std::holds_alternative<unit::Matrix>(unit.kind);
    return all || inputs.empty() ? inputs : inputs.first(1);
}

} // namespace

void Sensitivity::add(const Sensitivity& other, double factor) {
    steady += factor * other.steady;
    read_noise += factor * other.read_noise;
    pulse_noise += factor * other.pulse_noise;
    carried_noise += factor * other.carried_noise;
    bent_noise += factor * other.bent_noise;
    common += factor * other.common;
}

SensitivityTracer::SensitivityTracer(const Circuit& circuit)
    : circuit_(circuit), wires_(circuit.unit_of_wire.size()), units_(circuit.units.size()),
      reached_(circuit.units.size()) {}

void SensitivityTracer::add_to_sum(const Sum& sum, const Sensitivity& added, std::size_t end) {
    const auto product_weight = [&](const Tap& tap) {
        const auto* product =
            std::get_if<unit::Product>(&circuit_.units[circuit_.unit_of_wire[tap.wire]].kind);
        return product != nullptr && !product->complex && !product->binary ? tap.weight : 0;
    };
    double total = 0;
    for (const Tap& tap : sum) {
        total += product_weight(tap);
    }
    for (const Tap& tap : sum) {
        if (tap.wire < end) {
            Sensitivity& wire = wires_[tap.wire];
            wire.add(added, tap.weight * tap.weight);
            wire.common += added.steady * product_correlation *
                           std::max(product_weight(tap) * (total - tap.weight), 0.0);
            reached_[circuit_.unit_of_wire[tap.wire]] = 1;
        }
    }
}

void SensitivityTracer::visit(std::size_t index, bool first_pass) {
    const Unit& unit = circuit_.units[index];
    const auto* flow = std::get_if<unit::Flow>(&unit.kind);
    const bool is_flow = flow != nullptr;
    Sensitivity out;
    for (WireId wire = unit.first_output; wire < unit.first_output + unit.outputs; ++wire) {
        out.add(std::exchange(wires_[wire], {}), is_flow && wire > unit.first_output ? 0 : 1);
    }
    if (is_flow && flow->corrected && units_[index].steady > 0) {
        // Its loop moves the state to cancel an error in it, however high the gain, and so adds no more.
        return;
    }
    units_[index].add(out, 1);
    out.common = 0;
    const Sensitivity in = std::visit(Backward{out, unit.inputs}, unit.kind);
    for (const Sum& input : signal_inputs(unit)) {
        add_to_sum(input, in, is_flow && first_pass ? wires_.size() : unit.first_output);
    }
}

Traced SensitivityTracer::trace(const Outlet& outlet) {
    for (std::size_t sum = 0; sum < outlet.sums.size(); ++sum) {
        const double importance = outlet.importance[sum];
        add_to_sum(outlet.sums[sum], {.steady = importance, .read_noise = importance}, wires_.size());
    }

    // Going backwards reaches a flow after the units that feed it, so they are visited again, once.
    for (const bool first_pass : {true, false}) {
        for (std::size_t index = units_.size(); index-- > 0;) {
            if (reached_[index] != 0) {
                visit(index, first_pass);
            }
        }
    }
    Traced found;
    for (std::size_t index = 0; index < units_.size(); ++index) {
        if (std::exchange(reached_[index], 0) != 0) {
            found.emplace_back(index, std::exchange(units_[index], {}));
        }
    }
    return found;
}

} // namespace sspmap::nef
