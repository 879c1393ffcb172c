#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sspmap::driver {

enum class Target { Loihi, Loihi2, Spinnaker };
enum class Level { Exact, Rate, Chip };
enum class ExportFormat { Lava, Nir, Spinnaker };

/// The names that users write, in the order of each enumeration.
inline const std::vector<std::string> target_names{"loihi", "loihi2", "spinnaker"};
inline const std::vector<std::string> level_names{"exact", "rate", "chip"};
inline const std::vector<std::string> format_names{"lava", "nir", "spinnaker"};

[[nodiscard]] const std::string& name_of(Target target);
[[nodiscard]] const std::string& name_of(Level level);
[[nodiscard]] const std::string& name_of(ExportFormat format);

/// An unknown name is a UserError with a suggestion.
[[nodiscard]] Target target_named(std::string_view name);
[[nodiscard]] Level level_named(std::string_view name);
[[nodiscard]] ExportFormat format_named(std::string_view name);

[[nodiscard]] std::string_view version();

using OptionalPath = std::optional<std::filesystem::path>;

struct CompileOptions {
    std::optional<Target> target;    ///< Loihi if left out
    std::optional<int> weight_bits;  ///< 8 if left out; the sign is one of them
    bool nef_only = false;           ///< on Loihi 2, spiking ensembles in place of graded neurons
    bool optimise = true;            ///< merge equal coefficients, and drop unread ones
    OptionalPath machine;            ///< a SpiNNaker machine description
    std::vector<std::string> probes; ///< nodes to read out after the model's own outputs
};

/// Called after each row. To cancel, throw: the exception passes through, and the rows so far stay fed.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Takes a line for the user.
using Notify = std::function<void(const std::string&)>;

} // namespace sspmap::driver
