#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "frontend/algebra/spectral.hpp"
#include "nef/lowering/builder.hpp"
#include "nef/lowering/lower.hpp"
#include "nef/lowering/staging.hpp"

namespace sspmap::nef {

using Phasors = std::vector<Phasor>;

/// A node's value on the chip, in the model's own units.
struct Lowered {
    Phasors vector;
    std::vector<Sum> numbers;
    Sum absent;         ///< 1 while the numbers are silent
    double typical = 0; ///< a guess at the vector's root mean square modulus, for sizing
};

/// What the lowering of each operator works on.
struct Context {
    const frontend::Graph& graph;
    const LoweringOptions& options;
    StagePlan plan;
    CircuitBuilder builder;
    std::vector<Lowered> nodes;
    /// Feedback, to be connected once every node has its value.
    std::vector<std::function<void()>> loops;
    std::map<std::pair<int, bool>, ShapePtr> phasor_shapes;

    [[nodiscard]] const frontend::Node& node() const { return graph.nodes[builder.owner]; }
    [[nodiscard]] const Lowered& operand(std::size_t index) const { return nodes[node().operands[index]]; }
    [[nodiscard]] const frontend::Type& operand_type(std::size_t index) const {
        return graph.nodes[node().operands[index]].type;
    }
    [[nodiscard]] Sum stage_clock() {
        return builder.send({.kind = LineKind::Stage, .index = plan.stage[builder.owner]});
    }
};

[[nodiscard]] inline double middle(frontend::Interval range) {
    return (range.low + range.high) / 2;
}
[[nodiscard]] inline double half_width(frontend::Interval range) {
    return (range.high - range.low) / 2;
}

/// A number scaled from its range to [-1, 1].
[[nodiscard]] inline Sum centred(const Sum& number, frontend::Interval range) {
    return half_width(range) > 0 ? 1 / half_width(range) * (number - constant(middle(range))) : Sum{};
}

// One overload for each operator that has a value on the chip.

Lowered lower_op(Context& context, const frontend::op::Input& op);
Lowered lower_op(Context& context, const frontend::op::Vector& op);
Lowered lower_op(Context& context, const frontend::op::Constant& op);
Lowered lower_op(Context& context, const frontend::op::Bind& op);
Lowered lower_op(Context& context, const frontend::op::Unbind& op);
Lowered lower_op(Context& context, const frontend::op::Bundle& op);
Lowered lower_op(Context& context, const frontend::op::Marginal& op);
Lowered lower_op(Context& context, const frontend::op::Similarity& op);

Lowered lower_op(Context& context, const frontend::op::Memory& op);
Lowered lower_op(Context& context, const frontend::op::Associate& op);

Lowered lower_op(Context& context, const frontend::op::Value& op);
Lowered lower_op(Context& context, const frontend::op::Function& op);
Lowered lower_op(Context& context, const frontend::op::Encode& op);

Lowered lower_op(Context& context, const frontend::op::Dynamics& op);
Lowered lower_op(Context& context, const frontend::op::Integrate& op);

Lowered lower_op(Context& context, const frontend::op::Decode& op);
Lowered lower_op(Context& context, const frontend::op::Transform& op);

/// The SSP of numbers that lie in `ranges`, or zero while `absent` is 1.
[[nodiscard]] Phasors encode_numbers(Context& context, std::span<const frontend::SpaceId> spaces,
                                     std::span<const Sum> numbers, std::span<const frontend::Interval> ranges,
                                     const Sum& absent);

/// What the host reads for the output that the builder's owner names.
[[nodiscard]] Outlet make_outlet(Context& context);

} // namespace sspmap::nef
