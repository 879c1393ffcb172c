#pragma once

#include <vector>

#include "nef/network.hpp"
#include "nef/neurons/shape.hpp"

namespace sspmap::nef {

enum class NeuronFamily { Loihi, Filtered };

/// Encoders, gains, biases and thresholds that give a layout's tuning curves. It has no decoders yet.
[[nodiscard]] Design tune(NeuronFamily family, const NeuronStyle& style, const Layout& layout);

/// Sets a Loihi design's threshold, and its biases so that each neuron fires above its own level of current.
void set_firing_levels(Design& design, const std::vector<double>& levels);

/// How inputs reach an ensemble: steadily, or for `hold_steps` at a time with `gap_steps` of silence between.
struct Pulse {
    int hold_steps = 0; ///< 0 for a steady input
    int gap_steps = 0;

    auto operator<=>(const Pulse&) const = default;
};

/// A neuron's rate, in spikes a step, against how far its input is past its intercept.
class TuningCurve {
public:
    /// Runs the family's own neuron for each tuning, with the noise of a spiking input. They run side by
    /// side, which is faster than in turn and gives the same curves.
    [[nodiscard]] static std::vector<TuningCurve> measure(NeuronFamily family, const NeuronStyle& style,
                                                          const Layout& tunings, Pulse pulse);

    [[nodiscard]] double rate(double past_intercept) const;

    /// The variance of the rate about a smooth curve, by which a real input will miss this one.
    [[nodiscard]] double roughness() const { return roughness_; }

private:
    TuningCurve(double first, double spacing) : first_(first), spacing_(spacing) {}

    template <typename Neuron>
    static std::vector<TuningCurve> measure_as(NeuronFamily family, const NeuronStyle& style,
                                               const Layout& tunings, Pulse pulse);

    double roughness_ = 0;
    double first_ = 0;
    double spacing_ = 1;
    std::vector<double> rates_;
};

} // namespace sspmap::nef
