#include "backends/spinnaker/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backends/spinnaker/costs.hpp"
#include "backends/spinnaker/traffic.hpp"

namespace sspmap::backends::spinnaker {
namespace {

using namespace mapping::spinnaker;

// Margins for what the timing table does not know: bus waits, skew between chips, and jitter in sending.
constexpr double compute_margin = 1.05;
constexpr double sending_ends_at = 0.95; ///< of the tick
constexpr double arrivals_end_at = 0.98;
constexpr double most_exchange_load = 0.6;
constexpr std::int64_t most_wait_cycles = Fabric::timeout_cycles / 2;
constexpr std::int64_t tick_grain_us = 100;

double in_cycles(std::int64_t tick_us, double share) {
    return static_cast<double>(tick_us * cycles_per_us) * share;
}

void set_times(Image& image, std::int64_t tick_us, double sending_starts) {
    image.tick_us = static_cast<std::uint32_t>(tick_us);
    double phase = 0;
    for (Core& core : image.cores) {
        kernel::Header& header = core.memory.header();
        const double interval =
            (in_cycles(tick_us, sending_ends_at) - sending_starts) / std::max(header.sends.count, 1U);
        phase = std::fmod(phase + std::numbers::phi, 1.0); // so that cores do not send together
        header.schedule.tick_us = image.tick_us;
        header.schedule.first_send_cycles = static_cast<std::uint32_t>(sending_starts + phase * interval);
        header.schedule.send_interval_cycles = static_cast<std::uint32_t>(interval);
    }
}

} // namespace

Allowance allowance(std::int64_t tick_us, double compute_share) {
    const double window = in_cycles(tick_us, sending_ends_at - compute_margin * compute_share);
    return {.bytes = kernel_target().core_bytes,
            .compute_cycles = std::llround(in_cycles(tick_us, compute_share)),
            .exchange_cycles = std::llround(window * most_exchange_load)};
}

bool schedule(Image& image) {
    double sending_starts = 0;
    double window = 0;
    double busiest = 0;
    for (const Core& core : image.cores) {
        const CoreCycles cycles = core_cycles(core);
        if (core.memory.header().sends.count > 0) {
            sending_starts = std::max(sending_starts, compute_margin * static_cast<double>(cycles.compute));
        }
        window = std::max(window, static_cast<double>(cycles.exchange) / most_exchange_load);
        busiest = std::max(busiest, compute_margin * static_cast<double>(cycles.total()));
    }
    const double least_us = std::max(busiest, sending_starts + window) / in_cycles(1, sending_ends_at);
    std::int64_t tick_us = std::max<std::int64_t>(
        usual_tick_us, std::llround(std::ceil(least_us / tick_grain_us)) * tick_grain_us);
    for (; tick_us <= longest_tick_us; tick_us += (tick_us / (8 * tick_grain_us)) * tick_grain_us) {
        set_times(image, tick_us, sending_starts);
        const Traffic traffic = trace_traffic(image);
        if (traffic.dropped == 0 && traffic.longest_wait_cycles <= most_wait_cycles &&
            static_cast<double>(traffic.last_arrival_cycles) <= in_cycles(tick_us, arrivals_end_at)) {
            return true;
        }
    }
    return false;
}

} // namespace sspmap::backends::spinnaker
