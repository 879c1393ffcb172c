#include "frontend/model/bandwidth.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sspmap::frontend {
namespace {

constexpr double normal_quartile_gap = 1.349;
/// A sinc smooths about as much as a Gaussian of half its length scale.
constexpr double sinc_stretch = 2;

/// Rounds to a whole multiple of 10^exponent. Dividing by an exact power gives the nearest double to a
/// decimal.
double to_multiple(double value, double exponent, double (*round)(double)) {
    const double power = std::pow(10, std::abs(exponent));
    return exponent < 0 ? round(value * power) / power : round(value / power) * power;
}

double spread_of(std::span<const double> sorted) {
    const auto count = static_cast<double>(sorted.size());
    const double mean = std::accumulate(sorted.begin(), sorted.end(), 0.0) / count;
    double squares = 0;
    for (const double number : sorted) {
        squares += (number - mean) * (number - mean);
    }
    const double deviation = std::sqrt(squares / (count - 1));
    const double quartile_gap = sorted[sorted.size() * 3 / 4] - sorted[sorted.size() / 4];
    return quartile_gap > 0 ? std::min(deviation, quartile_gap / normal_quartile_gap) : deviation;
}

/// The step to which the numbers were rounded, if ties show that there is one.
double rounding_step(std::span<const double> sorted) {
    double step = sorted.back() - sorted.front();
    std::size_t distinct = 1;
    for (std::size_t i = 1; i < sorted.size(); ++i) {
        if (sorted[i] > sorted[i - 1]) {
            step = std::min(step, sorted[i] - sorted[i - 1]);
            ++distinct;
        }
    }
    return distinct > 4 && distinct < sorted.size() ? step : 0;
}

} // namespace

double round_to_figures(double value) {
    return to_multiple(value, std::floor(std::log10(value)) - 2, std::round);
}

Interval widen(Interval range, double margin) {
    const double exponent = std::floor(std::log10(margin / 4));
    return {to_multiple(range.low - margin, exponent, std::floor),
            to_multiple(range.high + margin, exponent, std::ceil)};
}

double fit_length_scale(const Space& space, std::span<const double> sorted, std::size_t joint_axes) {
    const double span = std::max(sorted.back() - sorted.front(), space.range.width());
    if (sorted.front() == sorted.back()) {
        return round_to_figures((span > 0 ? span : (sorted[0] != 0 ? std::abs(sorted[0]) : 1)) / 20);
    }
    const auto axes = static_cast<double>(joint_axes);
    const double factor = joint_axes == 1 ? 0.9 : std::pow(4 / (axes + 2), 1 / (axes + 4));
    const double rule =
        factor * spread_of(sorted) * std::pow(static_cast<double>(sorted.size()), -1 / (axes + 4));
    const double most_length_scales = joint_axes == 1 ? 200 : (joint_axes == 2 ? 50 : 20);
    const double gaussian = std::max({rule, rounding_step(sorted) / 2, span / most_length_scales});
    return round_to_figures(space.kernel == Kernel::Sinc ? sinc_stretch * gaussian : gaussian);
}

} // namespace sspmap::frontend
