#include "nef/lowering/builder.hpp"

#include <algorithm>

namespace sspmap::nef {
namespace {

double leading_sign(const Sum& sum) {
    return !sum.empty() && sum.front().weight < 0 ? -1 : 1;
}

bool is_constant(const Phasor& phasor) {
    return nef::is_constant(phasor.real) && nef::is_constant(phasor.imaginary);
}

std::complex<double> constant_part(const Phasor& phasor) {
    return {nef::constant_part(phasor.real), nef::constant_part(phasor.imaginary)};
}

/// Dividing, unlike multiplying by the inverse, gives exactly 1 for a wire at its own bound.
Sum over(Sum sum, double bound) {
    for (Tap& tap : sum) {
        tap.weight /= bound;
    }
    return sum;
}

std::vector<Sum> wires_from(WireId first, std::size_t count) {
    std::vector<Sum> wires;
    for (WireId wire = first; wire < first + count; ++wire) {
        wires.push_back({{wire, 1}});
    }
    return wires;
}

} // namespace

CircuitBuilder::CircuitBuilder(bool share_units) : share_units_(share_units) {
    static_cast<void>(send({.kind = LineKind::One}));
}

WireId CircuitBuilder::append_unit(const UnitKind& kind, std::vector<Sum> inputs, std::size_t outputs) {
    const auto first = static_cast<WireId>(circuit_.unit_of_wire.size());
    circuit_.unit_of_wire.resize(first + outputs, circuit_.units.size());
    circuit_.units.push_back({kind, owner, std::move(inputs), first, outputs});
    return first;
}

std::vector<Sum> CircuitBuilder::add(const UnitKind& kind, std::vector<Sum> inputs, std::size_t outputs) {
    // Grid cells with equal inputs must stay apart, since each is counted or learns on its own.
    const auto* population = std::get_if<unit::Population>(&kind);
    const bool shared =
        std::holds_alternative<unit::Send>(kind) ||
        (share_units_ && !std::holds_alternative<unit::Recall>(kind) &&
         !std::holds_alternative<unit::Matrix>(kind) && (population == nullptr || population->shape->target));
    WireId first = 0;
    if (shared) {
        const auto [entry, fresh] = known_.try_emplace({inputs, kind}, 0);
        first = entry->second = fresh ? append_unit(kind, std::move(inputs), outputs) : entry->second;
    } else {
        first = append_unit(kind, std::move(inputs), outputs);
    }
    return wires_from(first, outputs);
}

bool CircuitBuilder::is_line(const Tap& tap) const {
    return std::holds_alternative<unit::Send>(circuit_.units[circuit_.unit_of_wire[tap.wire]].kind);
}

std::vector<Sum> CircuitBuilder::product(std::vector<Sum> operands, bool pulsed) {
    const std::size_t outputs = operands.size() / 2;
    const bool from_host = std::ranges::all_of(operands, [&](const Sum& sum) {
        return std::ranges::all_of(sum, [&](const Tap& tap) { return is_line(tap); });
    });
    const bool binary = outputs == 1 && binary_.contains(operands[0]) && binary_.contains(operands[1]);
    std::vector<Sum> results =
        add(unit::Product{outputs == 2, from_host, binary, pulsed}, std::move(operands), outputs);
    if (binary) {
        mark_binary(results[0]);
    }
    return results;
}

Sum CircuitBuilder::send(const HostLine& line) {
    return add(unit::Send{line}, {}, 1)[0];
}

Sum CircuitBuilder::multiply(const Sum& a, double a_bound, const Sum& b, double b_bound, bool pulsed) {
    if (nef::is_constant(a)) {
        return nef::constant_part(a) * b;
    }
    if (nef::is_constant(b)) {
        return nef::constant_part(b) * a;
    }
    const double a_scale = leading_sign(a) * a_bound;
    const double b_scale = leading_sign(b) * b_bound;
    std::vector<Sum> operands{over(a, a_scale), over(b, b_scale)};
    std::ranges::sort(operands);
    return a_scale * b_scale * product(std::move(operands), pulsed)[0];
}

Phasor CircuitBuilder::multiply(const Phasor& a, const Phasor& b, bool pulsed) {
    if (is_constant(a)) {
        return constant_part(a) * b;
    }
    if (is_constant(b) || (b.imaginary.empty() && !a.imaginary.empty())) {
        return multiply(b, a, pulsed);
    }
    const double bound = a.bound * b.bound;
    if (a.imaginary.empty()) {
        return {multiply(a.real, a.bound, b.real, b.bound, pulsed),
                multiply(a.real, a.bound, b.imaginary, b.bound, pulsed), bound};
    }
    if (b.real < a.real) {
        return multiply(b, a, pulsed);
    }
    const double sign = leading_sign(a.imaginary);
    const std::vector<Sum> parts = product({over(a.real, a.bound), over(a.imaginary, sign * a.bound),
                                            over(b.real, b.bound), over(b.imaginary, sign * b.bound)},
                                           pulsed);
    return {bound * parts[0], sign * bound * parts[1], bound};
}

Sum CircuitBuilder::pass(const UnitKind& kind, const Sum& input, double bound, const Sum& gate) {
    if (input.empty()) {
        return {};
    }
    const double scale = leading_sign(input) * bound;
    std::vector<Sum> inputs{over(input, scale)};
    if (std::holds_alternative<unit::Gate>(kind)) {
        inputs.push_back(gate);
    }
    return scale * add(kind, std::move(inputs), 1)[0];
}

Phasor CircuitBuilder::pass(const UnitKind& kind, const Phasor& input, const Sum& gate) {
    return {pass(kind, input.real, input.bound, gate), pass(kind, input.imaginary, input.bound, gate),
            input.bound};
}

std::vector<Sum> CircuitBuilder::open_loop(const UnitKind& kind, std::size_t outputs) {
    return wires_from(append_unit(kind, {}, outputs), outputs);
}

void CircuitBuilder::close_loop(const Sum& output, const UnitKind& kind, std::vector<Sum> inputs) {
    Unit& unit = circuit_.units[circuit_.unit_of_wire[output.front().wire]];
    unit.kind = kind;
    unit.inputs = std::move(inputs);
}

bool CircuitBuilder::reads_host(const Sum& sum) const {
    return std::ranges::any_of(sum, [&](const Tap& tap) { return tap.wire != one_wire && is_line(tap); });
}

} // namespace sspmap::nef
