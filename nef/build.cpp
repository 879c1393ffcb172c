#include "nef/build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "frontend/model/model.hpp"
#include "frontend/support/limits.hpp"
#include "nef/fabric/lost_inputs.hpp"
#include "nef/lowering/lower.hpp"
#include "nef/rate.hpp"
#include "nef/sizing/sizing.hpp"

namespace sspmap::nef {
namespace {

LoweringOptions lowering_options(const BuildOptions& options) {
    switch (options.substrate) {
    case Substrate::LoihiGraded:
        return {.optimise = options.optimise, .conversion_steps = 3};
    case Substrate::FilteredNeurons:
        return {.optimise = options.optimise, .function_filter_steps = 4, .filters_lag = true};
    case Substrate::LoihiSpikes:
        break;
    }
    return {.optimise = options.optimise, .value_digits = digit_weights.size(), .memories_repeat = true};
}

double worst_error(const Sizing& sizing) {
    return total_error(std::ranges::max(sizing.budgets, {}, total_error)) / safety_margin;
}

[[noreturn]] void refuse_tolerance(const frontend::Graph& graph, const Sizing& best) {
    const auto worst = std::ranges::max_element(best.budgets, {}, total_error);
    const frontend::Node& output =
        graph.nodes[graph.outputs[static_cast<std::size_t>(worst - best.budgets.begin())]];
    const bool basis = worst->dimension > 0.7 * total_error(*worst);
    throw UserError(
        graph.settings.tolerance_where,
        fmt::format("a tolerance of {} cannot be met for \"{}\" on this target; the best is {:.2g}",
                    *graph.settings.tolerance, output.name, 1.1 * worst_error(best)),
        basis ? "loosen it, or leave \"dimensions\" and \"phases\" to the compiler"
              : fmt::format("loosen it, leave the steps to the compiler, or try --target loihi2; most of the "
                            "error comes from \"{}\"",
                            graph.nodes[worst->largest_node].name));
}

/// Fewer dimensions leave less of the tolerance for the neurons, so a few splits are tried.
Sizing size_with_basis(frontend::Graph& graph, const BuildOptions& options, Solver& solver) {
    const auto size = [&] {
        return size_circuit(graph, lower(graph, lowering_options(options)), options, solver);
    };
    if (!graph.settings.tolerance) {
        return size();
    }
    std::optional<Sizing> best;
    frontend::Graph best_graph;
    // The rungs are the same for every tolerance, so that a looser one has all the choices of a tighter one.
    const double loosest = std::exp2(std::floor(std::log2(0.6 * *graph.settings.tolerance)));
    int tried_dimensions = 0;
    for (const double share : {1.0, 0.5, 0.25}) {
        frontend::size_basis(graph, share * loosest);
        if (std::exchange(tried_dimensions, graph.basis.dimensions) == graph.basis.dimensions) {
            continue;
        }
        Sizing trial = size();
        if (!best || (trial.meets ? !best->meets || trial.energy < best->energy
                                  : !best->meets && worst_error(trial) < worst_error(*best))) {
            best = std::move(trial);
            best_graph = graph;
        }
    }
    graph = std::move(best_graph);
    if (!best->meets) {
        refuse_tolerance(graph, *best);
    }
    return std::move(*best);
}

/// Gives each channel that an outlet reads a probe, and writes the outlet's sums in terms of those.
class ReadoutWriter {
public:
    ReadoutWriter(Realisation& built, RateModel& rates) : built_(built), rates_(rates) {}

    Readout write(const Outlet& outlet) {
        Readout readout = outlet.readout;
        for (const Sum& sum : outlet.sums) {
            readout.constants.push_back(constant_part(sum));
            for (const Tap& tap : sum) {
                if (tap.wire != one_wire) {
                    add_tap(readout, tap);
                }
            }
            readout.first_terms.push_back(static_cast<std::uint32_t>(readout.probes.size()));
        }
        return readout;
    }

private:
    void add_tap(Readout& readout, const Tap& tap) {
        const Pace& pace = built_.paces[tap.wire];
        const auto latency = static_cast<int>(std::lround(pace.depth + pace.lag_steps));
        readout.latency_steps = std::max(readout.latency_steps, latency);
        const Signal& signal = built_.wires[tap.wire];
        for (const Term& term : signal) {
            const auto [probe, fresh] = probes_.try_emplace(term.channel, built_.network.probes.size());
            if (fresh) {
                built_.network.probes.push_back(term.channel);
                // At the rate level the first channel of a wire carries all of it.
                rates_.probes.push_back({tap.wire, &term == signal.data() ? 1 / term.weight : 0, latency});
            }
            readout.probes.push_back(probe->second);
            readout.weights.push_back(tap.weight * term.weight);
        }
    }

    Realisation& built_;
    RateModel& rates_;
    std::map<ChannelId, std::uint32_t> probes_;
};

void check_size(const frontend::Graph& graph, const Network& network) {
    std::vector<std::size_t> neurons(graph.nodes.size());
    std::size_t total = 0;
    for (const Ensemble& ensemble : network.ensembles) {
        neurons[ensemble.owner] += network.designs[ensemble.design].neurons;
        total += network.designs[ensemble.design].neurons;
    }
    if (total > limits::neurons) {
        const frontend::Node& largest =
            graph.nodes[static_cast<std::size_t>(std::ranges::max_element(neurons) - neurons.begin())];
        throw UserError(largest.where,
                        fmt::format("the model needs {} neurons, most of all for \"{}\", and the limit is {}",
                                    total, largest.name, limits::neurons),
                        "use fewer dimensions or a looser tolerance");
    }
}

} // namespace

Build build(frontend::Graph graph, const BuildOptions& options) {
    double tightest = 1;
    for (const frontend::NodeId output : graph.outputs) {
        tightest = std::min(tightest, tolerance_of(graph, output));
    }
    Solver solver(options.substrate == Substrate::FilteredNeurons ? NeuronFamily::Filtered
                                                                  : NeuronFamily::Loihi,
                  options.weight_bits, tightest / 16);
    Sizing sizing = size_with_basis(graph, options, solver);
    Realisation built = sizing.fabric->realise(sizing.circuit, sizing.grades);
    check_size(graph, built.network);
    round_faint_offsets(built.network, built.lines);

    const auto rates = std::make_shared<RateModel>();
    const Schedule& schedule = sizing.schedule;
    Interface interface = make_interface(schedule);
    interface.lines = std::move(built.lines);
    ReadoutWriter writer(built, *rates);
    for (std::size_t index = 0; index < graph.outputs.size(); ++index) {
        const Outlet& outlet = sizing.circuit.outlets[index];
        const ErrorBudget& budget = sizing.budgets[index];
        Readout& readout = interface.readouts.emplace_back(writer.write(outlet));
        readout.expected_error = std::hypot(budget.decoding, budget.spike_noise, budget.rounding);
        readout.noise += readout.expected_error * outlet.noise_per_error;
        readout.moving_window_steps = sizing.moving_window_steps[index];
    }
    interface.probes = built.network.probes.size();

    for (std::size_t index = 0; index < sizing.grades.size(); ++index) {
        rates->solutions.push_back(
            sizing.fabric->grades(sizing.circuit.units[index].kind)[sizing.grades[index]].solution);
    }
    rates->circuit = std::move(sizing.circuit);
    rates->hold_steps = schedule.hold_steps;
    for (const frontend::Node& node : graph.nodes) {
        built.network.owners.push_back({node.name, node.where});
    }
    std::vector<LostInput> lost = find_lost_inputs(built.network, interface.lines);
    return {
        std::move(graph), std::move(built.network), std::move(interface), std::move(sizing.budgets), rates,
        std::move(lost)};
}

} // namespace sspmap::nef
