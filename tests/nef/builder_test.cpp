#include <doctest/doctest.h>

#include <algorithm>

#include "nef/lowering/builder.hpp"

using namespace sspmap::nef;

namespace {

Phasor sent(CircuitBuilder& builder, int coefficient) {
    return {builder.send({LineKind::RealPart, 0, coefficient}),
            builder.send({LineKind::ImaginaryPart, 0, coefficient}), 1};
}

long products_in(const Circuit& circuit) {
    return std::ranges::count_if(
        circuit.units, [](const Unit& unit) { return std::holds_alternative<unit::Product>(unit.kind); });
}

} // namespace

TEST_CASE("swapped and conjugate products share one unit, unless sharing is off") {
    for (const bool share : {true, false}) {
        CircuitBuilder builder(share);
        const Phasor a = sent(builder, 1);
        const Phasor b = sent(builder, 2);
        const Phasor product = builder.multiply(a, b, false);
        CHECK((builder.multiply(b, a, false).real == product.real) == share);
        CHECK((builder.multiply(conjugate(a), conjugate(b), false).imaginary == -1.0 * product.imaginary) ==
              share);
        CHECK(builder.multiply(a, conjugate(b), false).real != product.real);
        CHECK(products_in(std::move(builder).take()) == (share ? 2 : 4));
    }
}

TEST_CASE("a constant operand becomes weights") {
    CircuitBuilder builder(true);
    const Phasor a = sent(builder, 1);
    const Phasor turned = builder.multiply(a, {{}, constant(2), 2}, false);
    CHECK(turned.real == -2.0 * a.imaginary);
    CHECK(turned.imaginary == 2.0 * a.real);
    CHECK(products_in(std::move(builder).take()) == 0);
}

TEST_CASE("units that no outlet reads are dropped") {
    CircuitBuilder builder(true);
    const Phasor a = sent(builder, 1);
    const Phasor kept = builder.multiply(a, sent(builder, 2), false);
    static_cast<void>(builder.multiply(a, sent(builder, 3), false));
    Circuit circuit = std::move(builder).take();
    circuit.outlets.push_back({.sums = {kept.real}});
    drop_unread_units(circuit);
    CHECK(products_in(circuit) == 1);
    CHECK(circuit.units.size() == 6); // the constant, four lines and the product
}
