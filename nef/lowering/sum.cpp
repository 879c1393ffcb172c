#include "nef/lowering/sum.hpp"

#include <algorithm>
#include <cmath>

namespace sspmap::nef {
namespace {

/// Below this share of what was added, a weight is only the rounding error of a cancellation.
constexpr double cancelled = 1e-12;

} // namespace

Sum merged(std::vector<Tap> taps) {
    std::ranges::stable_sort(taps, {}, &Tap::wire);
    Sum sum;
    for (auto tap = taps.begin(); tap != taps.end();) {
        Tap total{tap->wire, 0};
        double size = 0;
        for (; tap != taps.end() && tap->wire == total.wire; ++tap) {
            total.weight += tap->weight;
            size += std::abs(tap->weight);
        }
        if (std::abs(total.weight) > cancelled * size) {
            sum.push_back(total);
        }
    }
    return sum;
}

void append(std::vector<Tap>& taps, const Sum& sum, double factor) {
    if (factor == 0) {
        return;
    }
    for (const Tap& tap : sum) {
        taps.push_back({tap.wire, factor * tap.weight});
    }
}

Sum operator+(const Sum& a, const Sum& b) {
    std::vector<Tap> taps = a;
    append(taps, b, 1);
    return merged(std::move(taps));
}

Sum operator-(const Sum& a, const Sum& b) {
    return a + -1.0 * b;
}

Sum operator*(double factor, const Sum& sum) {
    Sum scaled;
    append(scaled, sum, factor);
    return scaled;
}

Sum constant(double value) {
    return value * Sum{{one_wire, 1}};
}

bool is_constant(const Sum& sum) {
    return sum.empty() || sum.back().wire == one_wire;
}

double constant_part(const Sum& sum) {
    return !sum.empty() && sum.front().wire == one_wire ? sum.front().weight : 0;
}

Phasor conjugate(const Phasor& phasor) {
    return {phasor.real, -1.0 * phasor.imaginary, phasor.bound};
}

Phasor operator*(std::complex<double> factor, const Phasor& phasor) {
    const double size = std::abs(factor);
    const double real = std::abs(factor.real()) > cancelled * size ? factor.real() : 0;
    const double imaginary = std::abs(factor.imag()) > cancelled * size ? factor.imag() : 0;
    return {real * phasor.real - imaginary * phasor.imaginary,
            real * phasor.imaginary + imaginary * phasor.real, size * phasor.bound};
}

Phasor operator+(const Phasor& a, const Phasor& b) {
    return {a.real + b.real, a.imaginary + b.imaginary, a.bound + b.bound};
}

} // namespace sspmap::nef
