#include "nef/device.hpp"

namespace sspmap::nef {

void add_weighted_step(std::span<const float> probes, double weight, std::span<double> means) {
    for (std::size_t probe = 0; probe < probes.size(); ++probe) {
        means[probe] += weight * probes[probe];
    }
}

void Device::add_weighted(std::span<const double> levels, TaperedWindow window, std::span<double> means) {
    std::vector<float> trace;
    observe_steps(*this, levels, window.steps(), means.size(), trace,
                  [&](std::span<const float> probes) { add_weighted_step(probes, window.next(), means); });
}

} // namespace sspmap::nef
