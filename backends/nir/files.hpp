#pragma once

#include "backends/nir/graph.hpp"
#include "frontend/support/folder.hpp"

namespace sspmap::backends::nir {

/// Writes model.nir. HDF5 brings dozens of shared libraries, so only this call loads it, in a module that
/// lies beside the program or Python extension, or in the installation's library folder.
void write_model(const Graph& graph, FolderWriter& folder);

/// Writes a script that steps model.nir through the stimulus, and makes a recording.
void write_stepper(FolderWriter& folder);

} // namespace sspmap::backends::nir
