#include "emulator/loihi/meter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "emulator/loihi/schedule.hpp"

namespace sspmap::emulator::loihi {
namespace {

/// The gap between samples grows by one step for each this many messages scheduled so far.
constexpr double messages_per_gap_step = 500;
constexpr double longest_gap_steps = 500;

/// Four classes for each doubling.
std::size_t class_of(Ticks load) {
    const int dropped = std::max(0, static_cast<int>(std::bit_width(load)) - 3);
    return dropped * 4 + (load >> dropped);
}

/// Turns counts of events into a Usage.
class Bill {
public:
    Bill(Usage& usage, const Costs& costs, const Mesh& mesh)
        : usage_(usage), costs_(costs), mesh_(mesh), link_messages_(mesh.links()) {}

    void pay(std::uint32_t owner, const Cost& cost, std::int64_t count, bool for_host = false) {
        const double joules = cost.joules * static_cast<double>(count);
        usage_.owners[owner].busy_seconds += cost.ticks * tick_seconds * static_cast<double>(count);
        usage_.owners[owner].energy_joules += joules;
        usage_.host_energy_joules += for_host ? joules : 0;
    }

    void add_route(const Route& route, std::int64_t spikes) {
        const bool from_host = route.core == Route::from_host;
        const Reach* previous = nullptr;
        for (const Reach& reach : route.reaches) {
            if (previous == nullptr || previous->core != reach.core) {
                add_message(route, reach, spikes);
            }
            usage_.owners[reach.owner].synaptic_events += spikes * reach.synapses;
            pay(reach.owner, costs_.synapse, spikes * reach.synapses, from_host);
            pay(reach.owner, costs_.weight_update, spikes * reach.learned_synapses, from_host);
            previous = &reach;
        }
        if (!from_host) {
            usage_.owners[route.owner].spikes += spikes;
            pay(route.owner, costs_.spike, spikes);
        }
        if (route.to_host) {
            usage_.messages_to_host += spikes;
            pay(route.owner, {costs_.message_out.ticks, travel(route.core, mesh_.host(), spikes)}, spikes,
                true);
        }
    }

    void finish() {
        for (std::size_t link = 0; link < link_messages_.size(); ++link) {
            if (link_messages_[link] > 0) {
                usage_.links.push_back(mesh_.ends(link));
                usage_.links.back().messages = link_messages_[link];
            }
        }
        usage_.energy_joules = usage_.static_energy_joules;
        for (const OwnerUsage& owner : usage_.owners) {
            usage_.spikes += owner.spikes;
            usage_.synaptic_events += owner.synaptic_events;
            usage_.overflows += owner.overflows;
            usage_.energy_joules += owner.energy_joules;
        }
    }

private:
    /// The sender pays for a message until it arrives, and the receiver for one that the host sent.
    void add_message(const Route& route, const Reach& reach, std::int64_t spikes) {
        const bool from_host = route.core == Route::from_host;
        pay(reach.owner, costs_.message_in, spikes, from_host);
        if (from_host) {
            usage_.messages_from_host += spikes;
            pay(reach.owner, {0, travel(mesh_.host(), reach.core, spikes)}, spikes, true);
            return;
        }
        pay(route.owner, {costs_.message_out.ticks, travel(route.core, reach.core, spikes)}, spikes);
    }

    /// Counts messages on the links of their path, and returns the energy of sending one.
    double travel(std::uint32_t from, std::uint32_t to, std::int64_t messages) {
        double joules = costs_.message_out.joules;
        mesh_.for_each_hop(from, to, [&](std::size_t link) {
            link_messages_[link] += messages;
            joules += mesh_.cost(link).joules;
        });
        return joules;
    }

    Usage& usage_;
    const Costs& costs_;
    const Mesh& mesh_;
    std::vector<std::int64_t> link_messages_;
};

double seconds(std::int64_t ticks) {
    return static_cast<double>(ticks) * tick_seconds;
}

/// The total time of each core's busier pipeline.
std::vector<double> core_busy_seconds(const Routes& routes, std::span<const std::int64_t> spikes_by_route,
                                      std::int64_t steps) {
    std::vector<std::int64_t> ticks;
    for (const Ticks idle : routes.idle_ticks()) {
        ticks.push_back(idle * steps);
    }
    for (std::size_t id = 0; id < spikes_by_route.size(); ++id) {
        for (const Charge& charge : routes.all()[id].charges) {
            ticks[charge.counter] += charge.ticks * spikes_by_route[id];
        }
    }
    std::vector<double> busy;
    for (std::size_t core = 0; core < routes.cores(); ++core) {
        const std::int64_t* own = &ticks[core * Pipelines];
        busy.push_back(
            seconds(std::max(own[Sending] + own[HostSending], own[Receiving] + own[HostReceiving])));
    }
    return busy;
}

} // namespace

Meter::Meter(const backends::loihi::Image& image, const Options& options)
    : costs_(costs_of(image)), mesh_(image, costs_), routes_(image, costs_),
      schedules_every_step_(options.schedule_every_step), neurons_by_owner_(image.owners.size()),
      overflows_by_owner_(image.owners.size()), spikes_by_route_(routes_.all().size()) {
    for (const backends::loihi::Core& core : image.cores) {
        for (const backends::loihi::Neuron& neuron : core.neurons) {
            ++neurons_by_owner_[neuron.owner];
        }
    }
}

void Meter::finish_step(StepLoad load, const SpikeLister& list_spikes) {
    const std::int64_t congested = congested_ticks(load.between_cores, list_spikes);
    ++clock_.steps;
    clock_.uncongested_ticks += load.between_cores + costs_.barrier;
    clock_.congested_ticks += congested + costs_.barrier;
    clock_.host_ticks +=
        std::max<std::int64_t>({congested, load.with_host,
                                std::int64_t{load.messages_from_host} * costs_.message_out.ticks,
                                std::int64_t{load.messages_to_host} * costs_.message_in.ticks}) -
        congested;
}

std::int64_t Meter::congested_ticks(Ticks load, const SpikeLister& list_spikes) {
    if (load == 0) {
        return 0;
    }
    // Samples are spaced in the chip's time, so that a step's chance to be one is its share of the total.
    const std::int64_t now = clock_.uncongested_ticks + load + costs_.barrier;
    if (now < clock_.next_sample_ticks && !schedules_every_step_) {
        return std::llround(load * stretch(class_of(load)));
    }
    const std::span<const Spike> spikes = list_spikes();
    const Schedule schedule = schedule_step(spikes, routes_, mesh_, costs_);
    // Spikes and cores take time to walk too, even when no message passes between them.
    clock_.scheduled_messages +=
        static_cast<std::int64_t>(std::max(schedule.messages, spikes.size()) + routes_.cores());
    const std::int64_t steps = clock_.steps + 1;
    const double gap_steps = std::min({static_cast<double>(clock_.scheduled_messages) / messages_per_gap_step,
                                       2.0 * static_cast<double>(steps), longest_gap_steps});
    // Gaps vary by the golden ratio, so that samples do not keep to one phase of a repeating input.
    const double jitter =
        0.75 + 0.5 * std::fmod(static_cast<double>(++clock_.samples) * std::numbers::phi, 1.0);
    clock_.next_sample_ticks =
        now + std::llround(gap_steps * jitter * static_cast<double>(now) / static_cast<double>(steps));
    // A sample counts for as many steps as it stands for.
    LoadClass& like = clock_.classes[class_of(load)];
    like.weight += std::max(gap_steps, 1.0);
    like.weighted_stretch += std::max(gap_steps, 1.0) * schedule.ticks / load;
    return std::llround(schedule.ticks);
}

double Meter::stretch(std::size_t load_class) const {
    for (std::size_t distance = 0; distance < clock_.classes.size(); ++distance) {
        for (const std::size_t near : {load_class + distance, load_class - distance}) {
            if (near < clock_.classes.size() && clock_.classes[near].weight > 0) {
                return clock_.classes[near].weighted_stretch / clock_.classes[near].weight;
            }
        }
    }
    return 1;
}

Usage Meter::usage() const {
    Usage usage{.steps = clock_.steps,
                .chip_seconds = seconds(clock_.congested_ticks + clock_.host_ticks),
                .uncongested_seconds = seconds(clock_.uncongested_ticks),
                .congested_seconds = seconds(clock_.congested_ticks),
                .host_seconds = seconds(clock_.host_ticks),
                .estimated = costs_.estimated,
                .owners = std::vector<OwnerUsage>(neurons_by_owner_.size()),
                .core_busy_seconds = core_busy_seconds(routes_, spikes_by_route_, clock_.steps)};
    usage.static_energy_joules = costs_.static_watts * usage.chip_seconds;
    Bill bill(usage, costs_, mesh_);
    for (std::size_t owner = 0; owner < neurons_by_owner_.size(); ++owner) {
        usage.owners[owner].overflows = overflows_by_owner_[owner];
        bill.pay(owner, costs_.neuron_update, neurons_by_owner_[owner] * clock_.steps);
    }
    for (std::size_t id = 0; id < spikes_by_route_.size(); ++id) {
        if (spikes_by_route_[id] > 0) {
            bill.add_route(routes_.all()[id], spikes_by_route_[id]);
        }
    }
    bill.finish();
    return usage;
}

void Meter::archive(StateArchive& state) {
    state.field(clock_);
    StateArchive::require(clock_.steps >= 0);
    state.array(overflows_by_owner_);
    state.array(spikes_by_route_);
}

} // namespace sspmap::emulator::loihi
