#pragma once

#include <compare>
#include <complex>
#include <cstdint>
#include <vector>

namespace sspmap::nef {

/// A real output of a unit, scaled to [-1, 1].
using WireId = std::uint32_t;

/// Wire 0 always carries 1, so that sums can hold constants.
inline constexpr WireId one_wire = 0;

struct Tap {
    WireId wire = 0;
    double weight = 0;

    auto operator<=>(const Tap&) const = default;
};

/// A weighted sum of wires, in rising order of wire. Linear operators cost no neurons: they only make sums.
using Sum = std::vector<Tap>;

/// Sorts taps, adds those on one wire, and drops those that cancel.
[[nodiscard]] Sum merged(std::vector<Tap> taps);
void append(std::vector<Tap>& taps, const Sum& sum, double factor);

[[nodiscard]] Sum operator+(const Sum& a, const Sum& b);
[[nodiscard]] Sum operator-(const Sum& a, const Sum& b);
[[nodiscard]] Sum operator*(double factor, const Sum& sum);

[[nodiscard]] Sum constant(double value);
[[nodiscard]] bool is_constant(const Sum& sum);
[[nodiscard]] double constant_part(const Sum& sum);

/// One Fourier coefficient, whose modulus is at most `bound`.
struct Phasor {
    Sum real;
    Sum imaginary;
    double bound = 0;

    [[nodiscard]] bool is_zero() const { return real.empty() && imaginary.empty(); }
};

[[nodiscard]] Phasor conjugate(const Phasor& phasor);
[[nodiscard]] Phasor operator*(std::complex<double> factor, const Phasor& phasor);
[[nodiscard]] Phasor operator+(const Phasor& a, const Phasor& b);

} // namespace sspmap::nef
