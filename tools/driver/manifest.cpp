#include "tools/driver/manifest.hpp"

#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace sspmap::driver {
namespace {

constexpr const char* manifest_format = "sspmap program";
constexpr int manifest_version = 1;
constexpr std::int64_t any_count = std::numeric_limits<std::int32_t>::max();

frontend::NodeId node_at(const JsonValue& value, const frontend::Graph& graph) {
    return static_cast<frontend::NodeId>(value.integer(0, std::ssize(graph.nodes) - 1));
}

} // namespace

void save_manifest(const Manifest& manifest, FolderWriter& folder) {
    using Json = nlohmann::ordered_json;
    Json root{{"format", manifest_format},
              {"version", manifest_version},
              {"compiler", version()},
              {"target", name_of(manifest.target)},
              {"weight_bits", manifest.weight_bits},
              {"nef_only", manifest.nef_only},
              {"optimise", manifest.optimise},
              {"fingerprint", manifest.fingerprint},
              {"budgets", Json::array()},
              {"parts", Json::array()},
              {"learned", Json::array()}};
    for (const auto& budget : manifest.budgets) {
        root["budgets"].push_back({{"tolerance", budget.tolerance},
                                   {"dimension", budget.dimension},
                                   {"decoding", budget.decoding},
                                   {"spike_noise", budget.spike_noise},
                                   {"rounding", budget.rounding},
                                   {"largest_node", budget.largest_node}});
    }
    for (const Part& part : manifest.parts) {
        root["parts"].push_back({{"node", part.node},
                                 {"role", part.role},
                                 {"ensembles", part.ensembles},
                                 {"neurons", part.neurons}});
    }
    for (const LearnedShape& shape : manifest.learned) {
        root["learned"].push_back({{"node", shape.node}, {"rows", shape.rows}, {"columns", shape.columns}});
    }
    folder.write_text(manifest_file, root.dump(1) + "\n");
}

JsonValue open_versioned(const FolderReader& folder, const std::string& file, const std::string& format,
                         int version) {
    const std::string path = (folder.path() / file).string();
    if (!folder.has(file)) {
        throw UserError({folder.path().string()},
                        fmt::format("this folder holds no {}: {} is missing", format, file),
                        "check that it is the folder that you meant");
    }
    JsonValue root = JsonValue::parse(folder.read_text(file), path);
    (void)root.at("format").choice({format});
    const JsonValue written = root.at("version");
    if (const auto number = written.integer(1, any_count); number > version) {
        throw UserError(written.where(),
                        fmt::format("this {} has format version {}, and this release reads up to {}", format,
                                    number, version),
                        "upgrade sspmap, or make the folder again with this release");
    }
    return root;
}

JsonValue open_manifest(const FolderReader& folder) {
    return open_versioned(folder, manifest_file, manifest_format, manifest_version);
}

Manifest load_manifest(const JsonValue& root, const frontend::Graph& graph) {
    Manifest manifest{.target = target_named(root.at("target").string()),
                      .weight_bits = static_cast<int>(root.at("weight_bits").integer(2, 8)),
                      .nef_only = root.at("nef_only").boolean(),
                      .optimise = root.at("optimise").boolean(),
                      .fingerprint = root.at("fingerprint").string()};
    for (const JsonValue& item : root.at("budgets").items()) {
        manifest.budgets.push_back({.tolerance = item.at("tolerance").number(),
                                    .dimension = item.at("dimension").number(),
                                    .decoding = item.at("decoding").number(),
                                    .spike_noise = item.at("spike_noise").number(),
                                    .rounding = item.at("rounding").number(),
                                    .largest_node = node_at(item.at("largest_node"), graph)});
    }
    if (manifest.budgets.size() != graph.outputs.size()) {
        throw UserError(root.at("budgets").where(), "there is not one error budget for each output",
                        "compile the model again");
    }
    for (const JsonValue& item : root.at("parts").items()) {
        manifest.parts.push_back({node_at(item.at("node"), graph), item.at("role").string(),
                                  item.at("ensembles").integer(0, any_count),
                                  item.at("neurons").integer(0, any_count)});
    }
    for (const JsonValue& item : root.at("learned").items()) {
        manifest.learned.push_back({node_at(item.at("node"), graph),
                                    static_cast<std::size_t>(item.at("rows").integer(0, any_count)),
                                    static_cast<std::size_t>(item.at("columns").integer(0, any_count))});
    }
    return manifest;
}

} // namespace sspmap::driver
