#pragma once

#include "frontend/support/folder.hpp"
#include "tools/driver/simulator.hpp"

/// Folders that carry what one run learned into another. The caller commits a FolderWriter.
namespace sspmap::driver {

/// weights.json, and one .npy matrix for each learned connection.
void save_weights(const Simulator& simulator, FolderWriter& folder);
/// Weights that were saved from another program are a UserError.
void load_weights(Simulator& simulator, const FolderReader& folder);
/// A UserError unless the simulator has learned weights.
void require_learning(const Simulator& simulator);

/// The whole state. A folder can hold one for each level.
void save_state(Simulator& simulator, FolderWriter& folder);
void load_state(Simulator& simulator, const FolderReader& folder);
[[nodiscard]] bool has_state(const FolderReader& folder, Level level);

} // namespace sspmap::driver
