#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontend/graph.hpp"

namespace sspmap::nef {

/// One neuron's intended tuning curve: silent until direction . x reaches the intercept, and at its top rate
/// `width` further on. A neuron with no direction fires steadily, and gives decoders a constant.
struct Tuning {
    std::vector<double> direction;
    double intercept = 0;
    double width = 1;
    std::size_t group = 0; ///< neurons of a group share their decoders, which keeps large solves small
};

using Layout = std::vector<Tuning>;
using Target = std::function<void(std::span<const double> x, std::span<double> y)>;

/// What the neurons of an ensemble have in common.
struct NeuronStyle {
    frontend::NeuronChoice neuron = frontend::NeuronChoice::Linear;
    double filter_steps = 8;
    double reach = 1;                           ///< no projection of the input is larger
    frontend::Interval intercepts = {-1.15, 1}; ///< holds every intercept
    double input_quantum = 0;                   ///< of the spikes that bring the input
    bool inhibitable = false;
};

/// An ensemble to be solved: a function, where it matters, and layouts of rising size to choose from.
struct Shape {
    std::string role;
    std::size_t inputs = 1;
    std::size_t outputs = 1;
    NeuronStyle style;
    /// Without one there is nothing to solve, and the output is one neuron's spikes.
    Target target;
    std::vector<double> eval_points;  ///< [point][input]
    std::vector<double> eval_weights; ///< empty for equal weights
    std::size_t sizes = 1;
    /// The layouts worth trying at one size, from few directions to many.
    std::function<std::vector<Layout>(std::size_t size)> layouts;
    double slope = 1;            ///< how much an error in an input shows in an output
    double curvature = 0;        ///< how much the variance of noise in an input biases an output
    bool wide_weights = false;   ///< it has few inputs, so precise weights cost little
    double settle_filters = 3.5; ///< filter times until it has forgotten its last input
};

using ShapePtr = std::shared_ptr<const Shape>;

/// Any function on [-1, 1]^inputs, by ridges of ramps. `neurons` fixes the count.
/// Noise smooths the steps in a neuron's curve, and a `steady_input`, as from the host, brings next to none.
[[nodiscard]] ShapePtr function_shape(std::size_t inputs, std::size_t outputs, Target target,
                                      const frontend::EnsembleOverrides& overrides, double filter_steps,
                                      bool steady_input);

/// The cosine and sine of `half_turns` * pi * x, by a ladder of saturating ramps. Only one or two of those
/// are between silence and saturation at a time, so fast functions do not amplify spike noise.
[[nodiscard]] ShapePtr phasor_shape(double half_turns, bool inhibitable);

/// p and p ln p, on ramps that widen with p. Both are odd near 0, so that noise in empty regions averages
/// out. If `rectified` they are 0 below 0 instead, and a third output gives what was cut off.
/// A `tall` one has more ramps near 1, at the price of coarser weights.
[[nodiscard]] ShapePtr entropy_shape(bool rectified, bool tall);

/// One bare neuron.
[[nodiscard]] ShapePtr rectifier_shape(std::string role, double intercept, double width, double filter_steps,
                                       double reach = 1, double slope = 1, double settle_filters = 3.5);

/// x squared for x from 0 to 2, of which every product is made.
/// A `binary` one need only be right at 0, 1 and 2.
[[nodiscard]] ShapePtr square_shape(double filter_steps, double input_quantum, bool binary = false);

} // namespace sspmap::nef
