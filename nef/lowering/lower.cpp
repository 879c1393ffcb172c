#include "nef/lowering/lower.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "frontend/support/limits.hpp"
#include "nef/lowering/context.hpp"

namespace sspmap::nef {
namespace {

namespace op = frontend::op;

/// Neurons are counted only after sizing, by when a circuit this large would have filled the memory.
void require_few_enough_products(const frontend::Graph& graph) {
    const auto is_constant = [&](frontend::NodeId id) {
        return std::holds_alternative<op::Constant>(graph.nodes[id].op);
    };
    std::size_t products = 0;
    for (const frontend::Node& node : graph.nodes) {
        const bool multiplies = std::holds_alternative<op::Bind>(node.op) ||
                                std::holds_alternative<op::Unbind>(node.op) ||
                                std::holds_alternative<op::Similarity>(node.op);
        if (multiplies && std::ranges::none_of(node.operands, is_constant)) {
            products += graph.basis.coefficients();
        }
        if (products > limits::bound_coefficients) {
            throw UserError(node.where,
                            fmt::format("at {} dimensions, the model is past the limit of {} coefficients "
                                        "that neurons multiply",
                                        graph.basis.dimensions, limits::bound_coefficients),
                            "use fewer dimensions, or fewer bind, unbind and similarity nodes");
        }
    }
}

} // namespace

Circuit lower(const frontend::Graph& graph, const LoweringOptions& options) {
    require_few_enough_products(graph);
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
