#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "emulator/chip.hpp"
#include "emulator/loihi/mesh.hpp"
#include "emulator/loihi/routes.hpp"

namespace sspmap::emulator::loihi {

/// The time of the busiest pipeline in one step, and the host's traffic.
struct StepLoad {
    Ticks between_cores = 0;
    Ticks with_host = 0;
    std::uint32_t messages_from_host = 0;
    std::uint32_t messages_to_host = 0;
};

/// Adds up a run's time and energy. An emulator counts the spikes on each route and finds each step's
/// busiest pipeline; all else follows from those here, and none of it touches a spike.
class Meter {
public:
    /// Lists the neurons that fired in the step, in rising order.
    using SpikeLister = std::function<std::span<const Spike>()>;

    Meter(const backends::loihi::Image& image, const Options& options);

    [[nodiscard]] const Routes& routes() const { return routes_; }
    [[nodiscard]] std::int64_t steps() const { return clock_.steps; }
    [[nodiscard]] std::span<std::int64_t> spikes_by_route() { return spikes_by_route_; }

    /// Several threads may call this at once.
    void count_overflow(SourceId neuron) {
        std::atomic_ref(overflows_by_owner_[routes_.of(neuron).owner])
            .fetch_add(1, std::memory_order_relaxed);
    }
    void finish_step(StepLoad load, const SpikeLister& list_spikes);

    [[nodiscard]] Usage usage() const;
    void archive(StateArchive& state);

private:
    /// Steps of about the same load. Scheduling a step costs far more than emulating it, so only a sample is
    /// scheduled, and other steps are stretched by as much as the sampled ones of their class.
    struct LoadClass {
        double weight = 0;
        double weighted_stretch = 0;
    };
    struct Clock {
        std::int64_t steps = 0;
        std::int64_t samples = 0;
        std::int64_t scheduled_messages = 0;
        std::int64_t next_sample_ticks = 0;
        std::int64_t uncongested_ticks = 0;
        std::int64_t congested_ticks = 0;
        std::int64_t host_ticks = 0;
        std::array<LoadClass, 128> classes{};
    };

    std::int64_t congested_ticks(Ticks load, const SpikeLister& list_spikes);
    /// How much longer the queues made the sampled steps of this class, or of the nearest that has any.
    [[nodiscard]] double stretch(std::size_t load_class) const;

    Costs costs_;
    Mesh mesh_;
    Routes routes_;
    bool schedules_every_step_ = false;
    std::vector<std::int64_t> neurons_by_owner_;
    std::vector<std::int64_t> overflows_by_owner_;
    std::vector<std::int64_t> spikes_by_route_;
    Clock clock_;
};

} // namespace sspmap::emulator::loihi
