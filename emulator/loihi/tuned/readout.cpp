#include "emulator/loihi/tuned/readout.hpp"

#include <algorithm>

namespace sspmap::emulator::loihi::tuned {

std::vector<Readout> make_readouts(const backends::loihi::Probes& probes, const Layout& layout) {
    std::vector<Readout> readouts;
    FanBuilder<Point> points(layout);
    const std::uint32_t count = probes.scales.size();
    for (std::uint32_t first = 0; first < count; first += Readout::most_probes) {
        const std::uint32_t end = std::min(count, first + Readout::most_probes);
        for (std::uint32_t probe = first; probe < end; ++probe) {
            for (auto entry = probes.first_entries[probe]; entry < probes.first_entries[probe + 1]; ++entry) {
                points.add(layout.lanes[probes.neurons[entry]], 0, {probe - first, probes.weights[entry]});
            }
        }
        readouts.push_back(
            {first, {probes.scales.begin() + first, probes.scales.begin() + end}, points.take()});
    }
    return readouts;
}

} // namespace sspmap::emulator::loihi::tuned
