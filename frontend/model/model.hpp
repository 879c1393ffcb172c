#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontend/graph.hpp"
#include "frontend/support/folder.hpp"
#include "frontend/tables/table.hpp"

namespace sspmap::frontend {

/// Reads and checks a model, fits what it leaves out from `data`, and chooses its phases.
/// `file` names it in messages, and paths in the model are relative to that file.
[[nodiscard]] Graph read_model(std::string_view text, const std::string& file, std::span<const Table> data);

/// Chooses the phases again, with the fewest dimensions whose kernel error is at most `kernel_error`.
/// Dimensions or phases that the user fixed stay as they are.
void size_basis(Graph& graph, double kernel_error);

/// Stores a graph with its fitted values and phases, so that no later release can read it differently.
void save_graph(const Graph& graph, FolderWriter& folder);
[[nodiscard]] Graph load_graph(const FolderReader& folder);

} // namespace sspmap::frontend
