#pragma once

#include "frontend/graph.hpp"
#include "frontend/support/json.hpp"

namespace sspmap::frontend {

/// Fills in `fields`, which are those of `node`, from the operands' types and the node as it was written.
void read_transform(const Graph& graph, const JsonValue& json, const Node& node, op::Transform& fields);

} // namespace sspmap::frontend
