#include "backends/spinnaker/traffic.hpp"

#include <algorithm>

#include "backends/spinnaker/costs.hpp"

namespace sspmap::backends::spinnaker {

using mapping::spinnaker::Fabric;

Traffic trace_traffic(const Image& image) {
    std::map<std::pair<ChipAt, int>, std::uint32_t> cores;
    std::vector<std::int64_t> packet_cycles;
    for (const Core& core : image.cores) {
        cores[{core.chip, core.number}] = packet_cycles.size();
        packet_cycles.push_back(core_cycles(core).per_packet);
    }

    Traffic traffic;
    std::vector<Delivery> sent;
    Fabric fabric(image.machine,
                  [&](std::int64_t time, ChipAt chip, int number, const Fabric::Flight& flight) {
                      const auto core = cores.find({chip, number});
                      if (core == cores.end()) {
                          ++traffic.dropped;
                          return std::int64_t{0};
                      }
                      traffic.deliveries.emplace_back(sent[flight.payload]).to_core = core->second;
                      traffic.last_arrival_cycles =
                          std::max(traffic.last_arrival_cycles, time + packet_cycles[core->second]);
                      return packet_cycles[core->second];
                  });
    for (const Router& router : image.routers) {
        fabric.node(router.chip).table = router.table;
    }
    for (std::uint32_t index = 0; index < image.cores.size(); ++index) {
        const Core& core = image.cores[index];
        const kernel::Schedule& schedule = core.memory.header().schedule;
        const auto sends = core.memory[&kernel::Header::sends];
        std::int64_t time = schedule.first_send_cycles;
        for (auto send = sends.rbegin(); send != sends.rend();
             ++send, time += schedule.send_interval_cycles) {
            fabric.send(time, core.chip, {send->key, static_cast<std::uint32_t>(sent.size())});
            sent.push_back({.from_core = index, .source = send->source, .key = send->key});
        }
    }
    while (fabric.next_time()) {
        fabric.step();
    }
    for (const auto& [chip, node] : fabric.nodes()) {
        traffic.routers[chip] = node.counters;
        traffic.dropped += node.counters.dropped;
        traffic.longest_wait_cycles =
            std::max(traffic.longest_wait_cycles, node.counters.longest_wait_cycles);
    }
    return traffic;
}

} // namespace sspmap::backends::spinnaker
