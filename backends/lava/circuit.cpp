#include "backends/lava/circuit.hpp"

#include <set>

namespace sspmap::backends::lava {
namespace {

Source describe(const loihi::Core& core, const loihi::Neuron& neuron) {
    const loihi::Profile& profile = core.profiles[neuron.profile];
    if (profile.kind == loihi::NeuronKind::GradedSum) {
        return {{.kind = SourceKind::Sum}};
    }
    if (profile.kind == loihi::NeuronKind::GradedProduct) {
        return {{.kind = SourceKind::Product, .shift = profile.shift}};
    }
    return {
        {SourceKind::Lif, profile.current_decay, profile.voltage_decay, core.thresholds[neuron.threshold]},
        neuron.bias_mantissa,
        neuron.bias_exponent};
}

void add_synapses(const loihi::Image& image, const loihi::Core& core, SourceId first, Circuit& circuit) {
    for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
        for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
            const loihi::SynapseRun& run = core.runs[at];
            const auto exponent = static_cast<std::uint8_t>(core.formats[run.format].exponent);
            for (SourceId offset = 0; offset < run.length; ++offset) {
                if (const std::int8_t mantissa = image.mantissas[run.first_mantissa + offset]) {
                    circuit.synapses.push_back({core.axon_sources[axon], first + run.first_neuron + offset,
                                                mantissa, exponent, run.delay_steps, run.port});
                }
            }
        }
    }
}

} // namespace

Circuit flatten(const loihi::Image& image) {
    Circuit circuit;
    for (const std::int32_t bits : image.line_fraction_bits) {
        const Source host{{.kind = bits == 0 ? SourceKind::HostSpike : SourceKind::HostGraded}};
        circuit.sources.insert(circuit.sources.end(), bits == 0 ? 2 : 1, host);
    }
    circuit.first_neuron = circuit.sources.size();
    for (const loihi::Core& core : image.cores) {
        add_synapses(image, core, circuit.sources.size(), circuit);
        for (const loihi::Neuron& neuron : core.neurons) {
            circuit.sources.push_back(describe(core, neuron));
        }
    }
    return circuit;
}

std::vector<SourceId> probed_neurons(const loihi::Image& image) {
    const std::set<SourceId> neurons(image.probes.neurons.begin(), image.probes.neurons.end());
    return {neurons.begin(), neurons.end()};
}

} // namespace sspmap::backends::lava
