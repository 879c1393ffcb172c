#include "nef/host/window.hpp"

namespace sspmap::nef {

std::vector<double> tapered_window(int steps, int period) {
    const int span = steps - period + 1;
    const double total = period * (span * (span + 1.0) * (span + 2.0) / 6);
    const auto parabola = [span](int step) {
        return step >= 0 && step < span ? (step + 1.0) * (span - step) : 0;
    };
    std::vector<double> window;
    double running = 0;
    for (int step = 0; step < steps; ++step) {
        running += parabola(step) - parabola(step - period);
        window.push_back(running / total);
    }
    return window;
}

double noise_gain(std::span<const double> window) {
    double squares = 0;
    double before = 0;
    for (const double weight : window) {
        squares += (weight - before) * (weight - before);
        before = weight;
    }
    return (squares + before * before) / 12;
}

} // namespace sspmap::nef
