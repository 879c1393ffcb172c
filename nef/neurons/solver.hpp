#pragma once

#include <map>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "nef/neurons/tuning.hpp"

namespace sspmap::nef {

/// The variance of an output's error, by cause.
struct Variances {
    double decoding = 0;
    double rounding = 0;
    double spike_power = 0; ///< times a window's noise gain
};

/// An ensemble with its decoders.
struct Solution {
    Design design;
    Layout layout;
    std::vector<std::shared_ptr<const TuningCurve>> curves; ///< for each neuron
    Variances error;
    double spikes_per_step = 0;

    /// The decoded outputs at an input, from rates alone.
    void respond(std::span<const double> input, std::span<double> outputs) const;
};

using Solutions = std::vector<std::shared_ptr<const Solution>>;

/// Solves each distinct shape once, by ridge regression on measured tuning curves. The ridge is the variance
/// that spikes and the rounding of weights will add.
class Solver {
public:
    /// Sizes stop growing once their decoding error is below `enough`.
    Solver(NeuronFamily family, int weight_bits, double enough)
        : family_(family), weight_bits_(weight_bits), enough_(enough) {}

    [[nodiscard]] NeuronFamily family() const { return family_; }

    /// The same shape for the same arguments, so that it is solved once.
    ShapePtr square(double filter_steps, double input_quantum, bool binary);

    /// One for each size, smallest first.
    const Solutions& solve(const ShapePtr& shape, Pulse pulse = {});

private:
    using Curves = std::map<std::tuple<double, double>, std::shared_ptr<const TuningCurve>>;
    Solution solve_layout(const Shape& shape, Layout layout, Pulse pulse, Curves& curves) const;

    NeuronFamily family_;
    int weight_bits_;
    double enough_;
    std::map<std::tuple<double, double, bool>, ShapePtr> squares_;
    std::map<std::pair<ShapePtr, Pulse>, Solutions> solved_;
};

/// ab = ((a + b)^2 - (a - b)^2) / 4, and a complex square is a sum of real squares along three directions 60
/// degrees apart. So one solved square, copied along 4 or 12 encoders, multiplies. Its constant cancels, and
/// a silent operand gives exactly zero.
[[nodiscard]] Solution product_from_square(const Solution& square, const Shape& shape, NeuronFamily family,
                                           bool complex);

/// The relative variance of a weight with this many bits.
[[nodiscard]] double rounding_variance(int weight_bits);

} // namespace sspmap::nef
