#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "emulator/loihi/costs.hpp"

namespace sspmap::emulator::loihi {

using backends::loihi::SourceId;

/// Each core has a pipeline that sends and one that receives. Time that they spend on the host's messages
/// is counted apart. The host's counters follow those of the cores, and count messages and not time.
enum Pipeline : std::uint8_t { Sending, Receiving, HostSending, HostReceiving, Pipelines };

/// Time that a spike takes in one pipeline. Each charge to a receiving pipeline is one message.
struct Charge {
    std::uint32_t counter = 0; ///< core * Pipelines + pipeline
    Ticks ticks = 0;

    [[nodiscard]] std::uint32_t core() const { return counter / Pipelines; }
    [[nodiscard]] Pipeline pipeline() const { return static_cast<Pipeline>(counter % Pipelines); }
};

/// The synapses of one owner's neurons that a spike reaches in one core.
struct Reach {
    std::uint32_t core = 0;
    std::uint32_t owner = 0;
    std::uint32_t synapses = 0;
    std::uint32_t learned_synapses = 0; ///< those of them whose weight is then updated

    bool operator==(const Reach&) const = default;
};

/// All that a source's spike costs. Neighbouring sources that cost the same share a route, so totals need
/// only a count of spikes for each route.
struct Route {
    static constexpr std::uint32_t from_host = std::numeric_limits<std::uint32_t>::max();

    std::uint32_t core = from_host;
    std::uint32_t owner = 0;
    bool to_host = false;
    std::span<const Reach> reaches; ///< core by core, in the order of sending
    std::span<const Charge> charges;
};

/// The route of every source of an image.
class Routes {
public:
    Routes(const backends::loihi::Image& image, const Costs& costs);
    Routes(const Routes&) = delete;
    Routes& operator=(const Routes&) = delete;

    [[nodiscard]] std::span<const Route> all() const { return routes_; }
    [[nodiscard]] std::uint32_t id_of(SourceId source) const { return ids_[source]; }
    [[nodiscard]] const Route& of(SourceId source) const { return routes_[ids_[source]]; }

    [[nodiscard]] std::uint32_t cores() const { return first_sources_.size() - 1; }
    /// The SourceId of a core's first neuron. For `cores()` it is the number of sources.
    [[nodiscard]] SourceId first_source(std::uint32_t core) const { return first_sources_[core]; }
    [[nodiscard]] std::uint32_t neurons(std::uint32_t core) const {
        return first_sources_[core + 1] - first_sources_[core];
    }
    /// For each counter, the time that passes at every step whether or not anything spikes.
    [[nodiscard]] std::span<const Ticks> idle_ticks() const { return idle_ticks_; }

private:
    void share_routes(const backends::loihi::Image& image);
    void add_charges(const Costs& costs);

    std::vector<SourceId> first_sources_;
    std::vector<Ticks> idle_ticks_;
    std::vector<std::uint32_t> ids_;
    std::vector<Route> routes_;
    std::vector<Reach> reaches_;
    std::vector<Charge> charges_;
};

} // namespace sspmap::emulator::loihi
