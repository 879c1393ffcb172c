#include "emulator/spinnaker/accounts.hpp"

#include <algorithm>
#include <set>

#include "backends/spinnaker/costs.hpp"
#include "backends/spinnaker/parts.hpp"

namespace sspmap::emulator::spinnaker {
namespace {

using namespace backends::spinnaker;
using kernel::Header;

// The figures of SpiNNMachine 7.4.1's energy model.
constexpr double idle_chip_watts = 0.35;
constexpr double busy_core_watts = 0.034;
constexpr double routed_packet_joules = 72 * 25e-12;

constexpr double seconds_per_cycle = 1e-6 / mapping::spinnaker::cycles_per_us;

/// The parts of each group of a core, with the rows that feed it.
std::vector<Tally> parts_by_group(const Memory& memory) {
    std::vector<Tally> parts;
    std::vector<std::uint32_t> state_ends;
    std::uint32_t end = memory.header().states.offset;
    for (const kernel::Group& group : memory[&Header::groups]) {
        parts.emplace_back().add_ensembles(group.ensembles, group.neurons, group.inputs, group.outputs);
        state_ends.push_back(end += group.ensembles * group.inputs * sizeof(std::uint64_t));
    }
    const auto add_rows = [&](std::span<const kernel::Row> rows, Part row_part, Part term_part) {
        for (const kernel::Row& row : rows) {
            Tally& own = parts[std::ranges::upper_bound(state_ends, row.state) - state_ends.begin()];
            ++own[row_part];
            own[term_part] += row.terms;
        }
    };
    add_rows(memory[&Header::rows], Part::Row, Part::Term);
    add_rows(memory[&Header::learned_rows], Part::LearnedRow, Part::LearnedTerm);
    return parts;
}

/// A core's overheads are shared among its groups in proportion to their own work.
void add_core(const Core& core, const Activity& activity, std::size_t& group_index, Usage& usage) {
    const double busy_seconds =
        static_cast<double>(core_cycles(core).total() * activity.steps) * seconds_per_cycle;
    usage.core_busy_seconds.push_back(busy_seconds);
    const std::vector<Tally> parts = parts_by_group(core.memory);
    const auto work = [](const Tally& own) {
        return static_cast<double>(own.dot(kernel_target().cycles_each));
    };
    double all_work = 0;
    for (const Tally& own : parts) {
        all_work += work(own);
    }
    for (std::size_t index = 0; index < parts.size(); ++index, ++group_index) {
        const kernel::Group& group = core.memory[&Header::groups][index];
        const Tally& own = parts[index];
        const std::int64_t products =
            own[Part::Neuron] + own[Part::ExtraEncoder] + own[Part::Term] + own[Part::LearnedTerm];
        OwnerUsage& owner = usage.owners[group.owner];
        owner.spikes += activity.spikes[group_index];
        owner.overflows += activity.overflows[group_index];
        owner.synaptic_events += products * activity.steps + activity.spikes[group_index] * group.outputs;
        owner.busy_seconds += busy_seconds * work(own) / all_work;
    }
}

void add_routers(const Image& image, const Traffic& traffic, Usage& usage) {
    std::set<ChipAt> powered;
    for (const Core& core : image.cores) {
        powered.insert(core.chip);
    }
    for (const auto& [chip, counters] : traffic.routers) {
        powered.insert(chip);
        usage.energy_joules +=
            static_cast<double>((counters.local + counters.external) * usage.steps) * routed_packet_joules;
        for (int link = 0; link < mapping::spinnaker::link_count; ++link) {
            if (const std::int64_t packets = counters.sent_by_link[link]; packets > 0) {
                const ChipAt far = *neighbour(image.machine, chip, link);
                usage.links.push_back({chip.x, chip.y, far.x, far.y, packets * usage.steps});
            }
        }
    }
    usage.dropped_packets = traffic.dropped * usage.steps;
    usage.static_energy_joules = static_cast<double>(powered.size()) * idle_chip_watts * usage.chip_seconds;
    usage.energy_joules += usage.static_energy_joules;
}

} // namespace

Usage account(const Image& image, const Traffic& traffic, const Activity& activity) {
    Usage usage{.steps = activity.steps};
    usage.chip_seconds = static_cast<double>(activity.steps) * image.tick_us * 1e-6;
    usage.owners.resize(image.owners.size());
    std::size_t group_index = 0;
    for (const Core& core : image.cores) {
        add_core(core, activity, group_index, usage);
        const bool overruns = core_cycles(core).total() > image.tick_us * mapping::spinnaker::cycles_per_us;
        usage.overruns += overruns ? activity.steps : 0;
        usage.messages_from_host += activity.segments * std::ssize(core.lines);
        usage.messages_to_host += activity.recorded_steps * std::ssize(core.probes);
    }
    for (OwnerUsage& owner : usage.owners) {
        owner.energy_joules = owner.busy_seconds * busy_core_watts;
        usage.energy_joules += owner.energy_joules;
        usage.spikes += owner.spikes;
        usage.synaptic_events += owner.synaptic_events;
        usage.overflows += owner.overflows;
    }
    add_routers(image, traffic, usage);
    return usage;
}

} // namespace sspmap::emulator::spinnaker
