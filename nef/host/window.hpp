#pragma once

#include <vector>

namespace sspmap::nef {

/// Weights that sum to 1, for averaging a probe. A parabola lets through the least sigma-delta noise.
/// With a `period`, anything that repeats at that period averages out exactly; `steps` is then at least that.
class TaperedWindow {
public:
    explicit TaperedWindow(int steps, int period = 1);

    [[nodiscard]] int steps() const { return steps_; }
    /// The weights come one at a time, because a window may be very long.
    double next();
    /// The next `steps` weights, as a window of their own.
    TaperedWindow take(int steps);

private:
    int steps_;
    int period_;
    int span_;
    double total_;
    int step_ = 0;
    double running_ = 0;
};

/// All the weights of a window.
[[nodiscard]] std::vector<double> tapered_window(int steps, int period = 1);

/// The variance that a window leaves of a sigma-delta code whose spikes are worth 1.
[[nodiscard]] double noise_gain(TaperedWindow window);

} // namespace sspmap::nef
