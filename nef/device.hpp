#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "frontend/support/state.hpp"
#include "nef/host/window.hpp"

namespace sspmap::nef {

/// Whatever runs a network: the rate level, an emulated chip, or the recording of a run made elsewhere.
class Device {
public:
    virtual ~Device() = default;

    /// Runs `steps` steps with the host's lines held at `levels`. Unless `trace` is empty, it gets what
    /// each probe carried at each step, as [step][probe].
    virtual void advance(std::span<const double> levels, int steps, std::span<float> trace) = 0;
    /// Runs a window's steps, and adds what each probe carried, times the step's weight, to its mean.
    virtual void add_weighted(std::span<const double> levels, TaperedWindow window, std::span<double> means);

    /// The weights of a learned connection, as [row][pre].
    [[nodiscard]] virtual std::vector<std::int8_t> learned_weights(std::size_t connection) const = 0;
    virtual void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) = 0;

    virtual void archive(StateArchive& state) = 0;
};

void add_weighted_step(std::span<const float> probes, double weight, std::span<double> means);

/// Runs a device, and calls `observe` with its probes after each step. Traces are taken a few steps at a
/// time, so that memory does not grow with the steps.
void observe_steps(Device& device, std::span<const double> levels, int steps, std::size_t probes,
                   std::vector<float>& trace, const auto& observe) {
    constexpr std::size_t most_trace_values = 1 << 20;
    const auto most = static_cast<int>(std::clamp<std::size_t>(most_trace_values / (probes + 1), 1, 256));
    for (int chunk = 0; steps > 0; steps -= chunk) {
        chunk = std::min(steps, most);
        trace.resize(static_cast<std::size_t>(chunk) * probes);
        device.advance(levels, chunk, trace);
        for (std::size_t step = 0; step < static_cast<std::size_t>(chunk); ++step) {
            observe(std::span<const float>(trace).subspan(step * probes, probes));
        }
    }
}

} // namespace sspmap::nef
