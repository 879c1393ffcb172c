#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "frontend/tables/table.hpp"
#include "tools/driver/manifest.hpp"
#include "tools/driver/targets.hpp"

namespace sspmap::driver {

/// A compiled model. It never changes, so copies are cheap and threads may share one.
class Program {
public:
    /// Reads the model, lowers it to neurons and configures the chip. `file` names the model in messages,
    /// and paths in it are relative to that. `data` only fits what the model leaves out.
    /// The stages that `level` does not need are skipped, so such a program cannot run at a later level.
    [[nodiscard]] static Program compile(std::string_view model, const std::string& file,
                                         std::span<const frontend::Table> data, CompileOptions options = {},
                                         Level level = Level::Chip);
    /// Checks each file that it reads, and recounts every hardware limit.
    [[nodiscard]] static Program load(const std::filesystem::path& folder);
    /// The same, and checks the files that a run has no need of too.
    [[nodiscard]] static Program check(const std::filesystem::path& folder);
    /// Compiles a model file or loads a folder. Options that a folder was not compiled with are refused.
    [[nodiscard]] static Program open(const std::filesystem::path& path,
                                      std::span<const frontend::Table> data,
                                      const CompileOptions& options = {}, Level level = Level::Chip);

    /// Writes a folder that needs nothing else, whole or not at all. Equal programs give equal bytes.
    void save(const std::filesystem::path& folder) const;

    [[nodiscard]] const frontend::Graph& graph() const;
    [[nodiscard]] const Manifest& manifest() const;
    [[nodiscard]] const nef::Interface& interface() const;
    /// All zero if no chip was configured.
    [[nodiscard]] const backends::Inventory& inventory() const;
    [[nodiscard]] const Configuration& configuration() const;
    /// The network and its rate model. For a loaded folder they are rebuilt from the stored graph, once.
    [[nodiscard]] const nef::Build& build() const;
    /// The folder that it was loaded from, if any.
    [[nodiscard]] const OptionalPath& origin() const;
    /// The time that it took to compile or load.
    [[nodiscard]] double compile_seconds() const;

private:
    struct Stages;
    explicit Program(std::shared_ptr<Stages> stages);
    std::shared_ptr<Stages> stages_;
};

/// An unknown name is a UserError with a suggestion.
[[nodiscard]] frontend::NodeId node_named(const frontend::Graph& graph, std::string_view name);

/// The text of a model file, or of standard input for "-".
[[nodiscard]] std::string read_model_file(const std::filesystem::path& file);

} // namespace sspmap::driver
