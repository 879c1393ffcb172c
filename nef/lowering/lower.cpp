#include "nef/lowering/lower.hpp"

#include "nef/lowering/context.hpp"

namespace sspmap::nef {

Circuit lower(const frontend::Graph& graph, const LoweringOptions& options) {
    Context context{graph, options, plan_stages(graph), CircuitBuilder(options.optimise)};
    context.nodes.reserve(graph.nodes.size());
    for (frontend::NodeId id = 0; id < graph.nodes.size(); ++id) {
        context.builder.owner = id;
        Lowered lowered = std::visit(
            [&](const auto& op) {
                if constexpr (requires { lower_op(context, op); }) {
                    return lower_op(context, op);
                }
                return Lowered{};
            },
            graph.nodes[id].op);
        for (Phasor& phasor : lowered.vector) {
            phasor.bound = std::min(phasor.bound, graph.nodes[id].type.bound);
        }
        context.nodes.push_back(std::move(lowered));
    }
    for (const auto& close : context.loops) {
        close();
    }

    std::vector<Outlet> outlets;
    for (const frontend::NodeId id : graph.outputs) {
        context.builder.owner = id;
        outlets.push_back(make_outlet(context));
    }
    Circuit circuit = std::move(context.builder).take();
    circuit.outlets = std::move(outlets);
    circuit.staging = context.plan.staging;
    if (options.optimise) {
        drop_unread_units(circuit);
    }
    return circuit;
}

} // namespace sspmap::nef
