#include "backends/nir/convert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/lava/circuit.hpp"
#include "frontend/support/error.hpp"
#include "nef/neurons/loihi_arithmetic.hpp"

namespace sspmap::backends::nir {
namespace {

using lava::Circuit;
using loihi::SourceId;

constexpr double step_seconds = 1e-3;
/// Stands for a voltage that never leaks, since NIR's time constants are finite.
constexpr double least_decay = 0x1p-40;
constexpr std::size_t most_weights = std::size_t{1} << 29U;
constexpr std::size_t most_connections = 50'000;
/// A reader spends about as long on a node as on this many weights.
constexpr std::size_t weights_per_node = 100'000;

/// Group 0 is the host's sources. The others are runs of `size` neurons.
struct Grouping {
    std::size_t first_neuron = 0;
    std::size_t sources = 0;
    std::size_t size = 0;

    [[nodiscard]] std::size_t of(std::size_t source) const {
        return source < first_neuron ? 0 : 1 + (source - first_neuron) / size;
    }
    [[nodiscard]] std::size_t count() const { return of(sources - 1) + 1; }
    [[nodiscard]] std::size_t first(std::size_t group) const {
        return group == 0 ? 0 : first_neuron + (group - 1) * size;
    }
    /// NIR needs an input, so a host that sends nothing still has one silent source.
    [[nodiscard]] std::size_t width(std::size_t group) const {
        return group == 0 ? std::max<std::size_t>(first_neuron, 1) : std::min(size, sources - first(group));
    }
    [[nodiscard]] std::uint32_t index(std::size_t source) const { return source - first(of(source)); }
};

struct Connection {
    std::size_t from = 0;
    std::size_t to = 0;
    int delay_steps = 0;

    auto operator<=>(const Connection&) const = default;
};

Connection connection_of(const lava::Synapse& synapse, const Grouping& groups) {
    return {groups.of(synapse.pre), groups.of(synapse.post), synapse.delay_steps};
}

void require_expressible(const loihi::Image& image) {
    for (const loihi::Core& core : image.cores) {
        for (const loihi::Neuron& neuron : core.neurons) {
            if (core.profiles[neuron.profile].kind != loihi::NeuronKind::Lif) {
                throw UserError(
                    {},
                    fmt::format("node \"{}\" uses Loihi 2's graded neurons, which NIR cannot hold",
                                image.owners.at(neuron.owner)),
                    "compile with `--target loihi`, or export with `--format lava`");
            }
        }
    }
    if (!image.learned.empty()) {
        throw UserError({}, "this model learns its weights on the chip, and NIR has no learning rules",
                        "export with `--format lava`");
    }
}

/// Small groups store fewer zeros, and large ones make fewer nodes.
Grouping choose_grouping(const Circuit& circuit, std::size_t probes) {
    Grouping best;
    std::size_t least_cost = SIZE_MAX;
    for (const std::size_t size : {64, 128, 256, 512, 1024}) {
        const Grouping groups{circuit.first_neuron, circuit.sources.size(), size};
        std::set<Connection> connections;
        for (const lava::Synapse& synapse : circuit.synapses) {
            connections.insert(connection_of(synapse, groups));
        }
        std::size_t weights = probes;
        for (const Connection& connection : connections) {
            weights += groups.width(connection.from) * groups.width(connection.to);
        }
        const std::size_t cost = weights + weights_per_node * connections.size();
        if (weights <= most_weights && connections.size() <= most_connections && cost < least_cost) {
            best = groups;
            least_cost = cost;
        }
    }
    if (best.size == 0) {
        throw UserError(
            {},
            fmt::format("NIR stores every weight, zeros too, and these {} neurons would need more "
                        "than {} weights or {} matrices",
                        circuit.sources.size() - circuit.first_neuron, most_weights, most_connections),
            "lower `dimensions`, loosen `tolerance`, or export with `--format lava`");
    }
    return best;
}

std::string name_of(std::size_t group) {
    return group == 0 ? "input" : fmt::format("neurons{}", group);
}

Node port(const char* type, std::size_t width) {
    return {{{"type", type}, {"shape", std::vector{static_cast<std::int64_t>(width)}}}};
}

Node linear(Weights weights) {
    Node node{{{"type", "Linear"}}};
    node.fields["weight"] = std::move(weights);
    return node;
}

/// Each step takes a share of the current and of the voltage, and adds the input and the bias in full.
/// Values are in units of synaptic input.
Node neurons(const Circuit& circuit, std::size_t first, std::size_t count) {
    constexpr double unit = nef::loihi::decay_unit;
    std::map<std::string, std::vector<double>> fields;
    for (std::size_t source = first; source < first + count; ++source) {
        const auto& [parameters, bias_mantissa, bias_exponent] = circuit.sources[source];
        const double current_decay = (parameters.current_decay + 1) / unit;
        const double voltage_decay = std::max(parameters.voltage_decay / unit, least_decay);
        const double bias = std::ldexp(bias_mantissa, bias_exponent) / nef::loihi::input_scale;
        fields["tau_syn"].push_back(step_seconds / current_decay);
        fields["w_in"].push_back(1 / current_decay);
        fields["tau_mem"].push_back(step_seconds / voltage_decay);
        fields["r"].push_back(1 / voltage_decay);
        fields["v_leak"].push_back(bias / voltage_decay);
        fields["v_threshold"].push_back(parameters.threshold);
        fields["v_reset"].push_back(0);
    }
    Node node{{fields.begin(), fields.end()}, {{"first_source", static_cast<std::int64_t>(first)}}};
    node.fields.emplace("type", "CubaLIF");
    return node;
}

void add_connections(const Circuit& circuit, const Grouping& groups, Graph& graph) {
    std::map<Connection, std::vector<Weights::Entry>> connections;
    std::vector<bool> fed(groups.count());
    for (const lava::Synapse& synapse : circuit.synapses) {
        const Connection connection = connection_of(synapse, groups);
        connections[connection].push_back(
            {groups.index(synapse.post), groups.index(synapse.pre), static_cast<float>(synapse.weight())});
        fed[connection.to] = fed[connection.to] || connection.from < connection.to;
    }
    // NIR's shape check must reach every node from the input.
    for (std::size_t group = 1; group < groups.count(); ++group) {
        if (!fed[group]) {
            connections[{group - 1, group, 0}];
        }
    }
    for (auto& [connection, entries] : connections) {
        const auto [from, to, delay_steps] = connection;
        const std::string delayed = fmt::format("{}_after{}", name_of(from), delay_steps + 1);
        const std::vector<double> seconds(groups.width(from), (delay_steps + 1) * step_seconds);
        if (graph.nodes.emplace(delayed, Node{{{"type", "Delay"}, {"delay", seconds}}}).second) {
            graph.edges.push_back({name_of(from), delayed});
        }
        const std::string name = fmt::format("{}_to_{}", delayed, name_of(to));
        graph.nodes[name] = linear({groups.width(to), groups.width(from), std::move(entries)});
        graph.edges.push_back({delayed, name});
        graph.edges.push_back({name, name_of(to)});
    }
}

void add_readout(const loihi::Probes& probes, const Grouping& groups, Graph& graph) {
    const std::size_t count = probes.scales.size();
    std::map<std::size_t, std::vector<Weights::Entry>> readouts;
    for (std::uint32_t probe = 0; probe < count; ++probe) {
        for (auto at = probes.first_entries[probe]; at < probes.first_entries[probe + 1]; ++at) {
            readouts[groups.of(probes.neurons[at])].push_back(
                {probe, groups.index(probes.neurons[at]),
                 static_cast<float>(probes.weights[at] * probes.scales[probe])});
        }
    }
    graph.nodes["output"] = port("Output", count);
    for (auto& [group, entries] : readouts) {
        const std::string name = name_of(group) + "_to_output";
        graph.nodes[name] = linear({count, groups.width(group), std::move(entries)});
        graph.edges.push_back({name_of(group), name});
        graph.edges.push_back({name, "output"});
    }
}

} // namespace

Graph convert(const loihi::Image& image) {
    require_expressible(image);
    const Circuit circuit = lava::flatten(image);
    const std::vector<SourceId> probed = lava::probed_neurons(image);
    const Grouping groups = choose_grouping(circuit, image.probes.scales.size() * probed.size());

    Graph graph;
    graph.metadata = {
        {"dt", step_seconds},
        {"time_unit", "s"},
        {"integration", "forward Euler: the current first, then the voltage from the new current"},
        {"spike", "a pulse of height 1 that lasts one step"},
        {"loihi_state_per_unit", nef::loihi::input_scale},
        {"output_scales", image.probes.scales},
        {"probed_sources", std::vector<std::int64_t>(probed.begin(), probed.end())}};
    graph.nodes[name_of(0)] = port("Input", groups.width(0));
    for (std::size_t group = 1; group < groups.count(); ++group) {
        graph.nodes[name_of(group)] = neurons(circuit, groups.first(group), groups.width(group));
    }
    add_connections(circuit, groups, graph);
    add_readout(image.probes, groups, graph);
    return graph;
}

} // namespace sspmap::backends::nir
