#include "backends/loihi/probe_reader.hpp"

namespace sspmap::backends::loihi {

void read_probes(const Probes& probes, std::span<const std::int32_t> sent, std::span<float> values) {
    for (std::size_t probe = 0; probe < probes.scales.size(); ++probe) {
        std::uint64_t sum = 0; // unsigned, so that extreme payloads wrap in a defined way
        for (auto entry = probes.first_entries[probe]; entry < probes.first_entries[probe + 1]; ++entry) {
            sum +=
                static_cast<std::uint64_t>(std::int64_t{probes.weights[entry]} * sent[probes.neurons[entry]]);
        }
        values[probe] =
            static_cast<float>(static_cast<double>(static_cast<std::int64_t>(sum)) * probes.scales[probe]);
    }
}

} // namespace sspmap::backends::loihi
