#include "tools/driver/checkpoints.hpp"

#include <fmt/core.h>

namespace sspmap::driver {
namespace {

constexpr const char* weights_file = "weights.json";
constexpr const char* weights_format = "sspmap weights";
constexpr int weights_version = 1;

std::string matrix_file(std::size_t connection) {
    return fmt::format("weights_{}.npy", connection);
}

std::string state_file(Level level) {
    return name_of(level) + ".state";
}

} // namespace

void require_learning(const Simulator& simulator) {
    if (simulator.level() == Level::Exact || simulator.program().manifest().learned.empty()) {
        throw UserError({}, "there are no learned weights here",
                        "only \"associate\" and \"transform\" nodes have them, at the rate or chip level; "
                        "--save-state and --load-state keep what a memory holds");
    }
}

void save_weights(const Simulator& simulator, FolderWriter& folder) {
    require_learning(simulator);
    const Manifest& manifest = simulator.program().manifest();
    folder.write_text(weights_file,
                      fmt::format("{{\"format\": \"{}\", \"version\": {}, \"program\": \"{}\"}}\n",
                                  weights_format, weights_version, manifest.fingerprint));
    for (std::size_t connection = 0; connection < manifest.learned.size(); ++connection) {
        const LearnedShape& shape = manifest.learned[connection];
        folder.write_array<std::int8_t>(matrix_file(connection), simulator.learned_weights(connection),
                                        {shape.rows, shape.columns});
    }
}

void load_weights(Simulator& simulator, const FolderReader& folder) {
    require_learning(simulator);
    const Manifest& manifest = simulator.program().manifest();
    const JsonValue owner =
        open_versioned(folder, weights_file, weights_format, weights_version).at("program");
    if (owner.string() != manifest.fingerprint) {
        throw UserError(owner.where(), "these weights were learned by another program",
                        "run the compiled folder that learned them, or the same model with the same options");
    }
    for (std::size_t connection = 0; connection < manifest.learned.size(); ++connection) {
        simulator.set_learned_weights(connection, folder.read_array<std::int8_t>(matrix_file(connection)));
    }
}

void save_state(Simulator& simulator, FolderWriter& folder) {
    folder.write_text(state_file(simulator.level()), simulator.save_state());
}

bool has_state(const FolderReader& folder, Level level) {
    return folder.has(state_file(level));
}

void load_state(Simulator& simulator, const FolderReader& folder) {
    if (!has_state(folder, simulator.level())) {
        throw UserError({folder.path().string()},
                        fmt::format("this folder holds no state of the {} level", name_of(simulator.level())),
                        "name a folder that --save-state wrote at the same level");
    }
    simulator.restore_state(folder.read_text(state_file(simulator.level())));
}

} // namespace sspmap::driver
