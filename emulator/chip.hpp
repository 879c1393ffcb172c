#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

#include "nef/device.hpp"

namespace sspmap::emulator {

/// What one node of the model cost.
struct OwnerUsage {
    std::int64_t spikes = 0;
    std::int64_t synaptic_events = 0;
    std::int64_t overflows = 0;
    double busy_seconds = 0;
    double energy_joules = 0;

    bool operator==(const OwnerUsage&) const = default;
};

/// Messages over one link, between routers placed as in backends::CoreSite.
struct LinkUsage {
    int from_x = 0;
    int from_y = 0;
    int to_x = 0;
    int to_y = 0;
    std::int64_t messages = 0;

    bool operator==(const LinkUsage&) const = default;
};

/// The cost of a run so far.
struct Usage {
    std::int64_t steps = 0;
    std::int64_t spikes = 0;
    std::int64_t synaptic_events = 0;
    std::int64_t overflows = 0;
    std::int64_t overruns = 0;
    std::int64_t dropped_packets = 0;
    std::int64_t messages_from_host = 0;
    std::int64_t messages_to_host = 0;
    double chip_seconds = 0;  ///< congestion and the host's traffic included
    double energy_joules = 0; ///< the host's traffic and static power included
    // The parts of those two, on Loihi.
    double uncongested_seconds = 0; ///< each step's busiest pipeline and barrier, without the host's traffic
    double congested_seconds = 0;   ///< the same with queues in the cores and the mesh
    double host_seconds = 0;        ///< what the host's traffic adds to congested_seconds
    double host_energy_joules = 0;
    double static_energy_joules = 0;
    bool estimated = false; ///< the chip's costs are not public
    std::vector<OwnerUsage> owners;
    std::vector<double> core_busy_seconds;
    std::vector<LinkUsage> links;

    bool operator==(const Usage&) const = default;
};

/// A spike or a graded message. Neurons are numbered core by core from 0.
struct Spike {
    std::uint32_t neuron = 0;
    std::int32_t payload = 1;

    bool operator==(const Spike&) const = default;
};

/// Takes each step's spikes in rising order of neuron. Steps count from 1.
using SpikeSink = std::function<void(std::int64_t step, std::span<const Spike> spikes)>;

struct Options {
    int threads = 0; ///< 0: as many as help
    /// On Loihi, time the queues of every step and not of a sample. It changes no spike, and is far slower.
    bool schedule_every_step = false;
};

/// An emulated chip. It sees only what the configuration files hold.
class Chip : public nef::Device {
public:
    [[nodiscard]] virtual Usage usage() const = 0;
    /// An empty sink stops the watching.
    virtual void watch_spikes(SpikeSink sink) = 0;
    [[nodiscard]] virtual std::uint32_t owner_of(std::uint32_t neuron) const = 0;

protected:
    static void require_room_for_trace(std::span<const float> trace, int steps, std::size_t probes) {
        if (steps < 0 || (!trace.empty() && trace.size() < static_cast<std::size_t>(steps) * probes)) {
            throw std::invalid_argument("a trace needs room for each probe at each step");
        }
    }
};

} // namespace sspmap::emulator
