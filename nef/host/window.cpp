#include "nef/host/window.hpp"

#include <algorithm>

namespace sspmap::nef {

TaperedWindow::TaperedWindow(int steps, int period)
    : steps_(steps), period_(period), span_(steps - period + 1),
      total_(period * (span_ * (span_ + 1.0) * (span_ + 2.0) / 6)) {}

double TaperedWindow::next() {
    const auto parabola = [this](int step) {
        return step >= 0 && step < span_ ? (step + 1.0) * (span_ - step) : 0;
    };
    running_ += parabola(step_) - parabola(step_ - period_);
    ++step_;
    return running_ / total_;
}

TaperedWindow TaperedWindow::take(int steps) {
    TaperedWindow part = *this;
    part.steps_ = steps;
    for (int step = 0; step < steps; ++step) {
        next();
    }
    return part;
}

std::vector<double> tapered_window(int steps, int period) {
    TaperedWindow window(steps, period);
    std::vector<double> weights(std::max(steps, 0));
    std::ranges::generate(weights, [&] { return window.next(); });
    return weights;
}

double noise_gain(TaperedWindow window) {
    double squares = 0;
    double before = 0;
    for (int step = 0; step < window.steps(); ++step) {
        const double weight = window.next();
        squares += (weight - before) * (weight - before);
        before = weight;
    }
    return (squares + before * before) / 12;
}

} // namespace sspmap::nef
