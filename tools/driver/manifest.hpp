#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "frontend/support/folder.hpp"
#include "frontend/support/json.hpp"
#include "nef/build.hpp"
#include "tools/driver/options.hpp"

namespace sspmap::driver {

/// The ensembles of one role that the compiler made for one node.
struct Part {
    frontend::NodeId node = 0;
    std::string role;
    std::int64_t ensembles = 0;
    std::int64_t neurons = 0;
};

/// A matrix of learned weights, as [row][column].
struct LearnedShape {
    frontend::NodeId node = 0;
    std::size_t rows = 0;
    std::size_t columns = 0;
};

/// How a program was compiled, and what the compiler decided. It is program.json in a compiled folder.
struct Manifest {
    Target target = Target::Loihi;
    int weight_bits = 8;
    bool nef_only = false;
    bool optimise = true;
    std::string fingerprint;               ///< ties saved states and weights to this program
    std::vector<nef::ErrorBudget> budgets; ///< for each output; none if no neurons were built
    std::vector<Part> parts;               ///< by node, and then by role
    std::vector<LearnedShape> learned;
};

inline constexpr const char* manifest_file = "program.json";

void save_manifest(const Manifest& manifest, FolderWriter& folder);
/// The root of program.json, once its format and version are known to be readable.
[[nodiscard]] JsonValue open_manifest(const FolderReader& folder);
[[nodiscard]] Manifest load_manifest(const JsonValue& root, const frontend::Graph& graph);

/// Parses one of the driver's own JSON files. `format` says what it must be, and a newer version is refused.
[[nodiscard]] JsonValue open_versioned(const FolderReader& folder, const std::string& file,
                                       const std::string& format, int version);

} // namespace sspmap::driver
