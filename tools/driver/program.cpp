#include "tools/driver/program.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include <fmt/core.h>
#include <xxhash.h>

#include "frontend/model/model.hpp"
#include "frontend/support/files.hpp"
#include "frontend/support/limits.hpp"
#include "tools/driver/stopwatch.hpp"

namespace sspmap::driver {

struct Program::Stages {
    frontend::Graph graph;
    Manifest manifest;
    nef::Interface interface;
    std::unique_ptr<Configuration> configuration;
    backends::Inventory inventory;
    OptionalPath origin;
    double seconds = 0;

    std::mutex build_mutex;
    std::optional<nef::Build> build;

    void adopt(std::unique_ptr<Configuration> configured) {
        configuration = std::move(configured);
        inventory = configuration->inventory();
        backends::require_within_limits(inventory);
    }
};

namespace {

Manifest start_manifest(CompileOptions& options) {
    options.target = options.target.value_or(Target::Loihi);
    options.weight_bits = options.weight_bits.value_or(8);
    if (*options.weight_bits < 2 || *options.weight_bits > 8) {
        throw UserError({}, fmt::format("weights cannot have {} bits", *options.weight_bits),
                        "give --weight-bits a number from 2 to 8");
    }
    if (options.machine && options.target != Target::Spinnaker) {
        throw UserError({},
                        fmt::format("--machine describes a SpiNNaker machine, but the target is {}",
                                    name_of(*options.target)),
                        "add --target spinnaker");
    }
    return {*options.target, *options.weight_bits, options.nef_only, options.optimise};
}

nef::Build lower(frontend::Graph graph, const Manifest& manifest) {
    const TargetStages& target = stages_of(manifest.target);
    return nef::build(std::move(graph),
                      {.substrate = manifest.nef_only ? target.nef_substrate : target.substrate,
                       .weight_bits = manifest.weight_bits,
                       .optimise = manifest.optimise});
}

void add_probes(frontend::Graph& graph, const std::vector<std::string>& probes) {
    for (const std::string& name : probes) {
        const frontend::NodeId node = node_named(graph, name);
        if (std::ranges::find(graph.outputs, node) == graph.outputs.end()) {
            graph.outputs.push_back(node);
        }
    }
}

void describe_network(const nef::Network& network, Manifest& manifest) {
    std::map<std::pair<nef::OwnerId, std::string_view>, Part> parts;
    for (const nef::Ensemble& ensemble : network.ensembles) {
        const nef::Design& design = network.designs[ensemble.design];
        Part& part = parts[{ensemble.owner, design.role}];
        part.ensembles += 1;
        part.neurons += static_cast<std::int64_t>(design.neurons);
    }
    for (const auto& [key, part] : parts) {
        manifest.parts.push_back({key.first, std::string(key.second), part.ensembles, part.neurons});
    }
    for (const nef::LearnedConnection& learned : network.learned) {
        manifest.learned.push_back({learned.owner, learned.rows.size(), learned.pre.size()});
    }
}

/// Covers all that a compilation depends on, but for the machine description, which changes no value.
std::string fingerprint(std::string_view model, const frontend::Graph& graph, const Manifest& manifest) {
    std::string text = fmt::format("{} {} {} {} {} {}", version(), name_of(manifest.target),
                                   manifest.weight_bits, manifest.nef_only, manifest.optimise, model);
    for (const std::string& line : graph.fitted) {
        text += line;
    }
    for (const frontend::NodeId output : graph.outputs) {
        text += graph.nodes[output].name;
    }
    XXH64_hash_t hash = XXH3_64bits(text.data(), text.size());
    for (const auto& frequencies : graph.basis.frequencies) {
        hash = XXH3_64bits_withSeed(frequencies.data(), frequencies.size() * sizeof(double), hash);
    }
    return fmt::format("{:016x}", hash);
}

/// The first option that a compiled folder cannot honour.
const char* conflict(const CompileOptions& options, const Manifest& manifest) {
    const std::pair<bool, const char*> checks[] = {
        {options.target && options.target != manifest.target, "--target"},
        {options.weight_bits && options.weight_bits != manifest.weight_bits, "--weight-bits"},
        {options.nef_only && !manifest.nef_only, "--nef"},
        {!options.optimise && manifest.optimise, "--no-optimise"},
        {options.machine.has_value(), "--machine"},
        {!options.probes.empty(), "--probe"}};
    const auto* found = std::ranges::find_if(checks, [](const auto& check) { return check.first; });
    return found == std::end(checks) ? nullptr : found->second;
}

} // namespace

Program::Program(std::shared_ptr<Stages> stages) : stages_(std::move(stages)) {}

Program Program::compile(std::string_view model, const std::string& file,
                         std::span<const frontend::Table> data, CompileOptions options, Level level) {
    const Stopwatch stopwatch;
    auto stages = std::make_shared<Stages>();
    stages->manifest = start_manifest(options);
    stages->graph = frontend::read_model(model, file, data);
    add_probes(stages->graph, options.probes);

    // Sizing the neurons also chooses the dimensions, and every level must use the same ones.
    if (level != Level::Exact || !stages->graph.settings.dimensions) {
        const nef::Build& build = stages->build.emplace(lower(std::move(stages->graph), stages->manifest));
        stages->graph = build.graph;
        stages->interface = build.interface;
        stages->manifest.budgets = build.budgets;
        describe_network(build.network, stages->manifest);
    }
    if (level == Level::Chip) {
        stages->adopt(stages_of(*options.target).configure(stages->build->network, options));
    }
    stages->manifest.fingerprint = fingerprint(model, stages->graph, stages->manifest);
    stages->seconds = stopwatch.seconds();
    return Program(std::move(stages));
}

Program Program::load(const std::filesystem::path& folder) {
    const Stopwatch stopwatch;
    const FolderReader reader(folder);
    const JsonValue manifest = open_manifest(reader);
    auto stages = std::make_shared<Stages>();
    stages->origin = std::filesystem::absolute(folder);
    stages->graph = frontend::load_graph(reader);
    stages->manifest = load_manifest(manifest, stages->graph);
    stages->interface = nef::load_interface(reader, stages->graph);
    stages->adopt(stages_of(stages->manifest.target).read(reader));
    stages->seconds = stopwatch.seconds();
    return Program(std::move(stages));
}

Program Program::check(const std::filesystem::path& folder) {
    Program program = load(folder);
    FolderReader(folder).verify();
    return program;
}

Program Program::open(const std::filesystem::path& path, std::span<const frontend::Table> data,
                      const CompileOptions& options, Level level) {
    if (std::error_code unreadable; !std::filesystem::is_directory(path, unreadable)) {
        return compile(read_model_file(path), display_name(path), data, options, level);
    }
    Program program = load(path);
    if (const char* flag = conflict(options, program.manifest())) {
        throw UserError({path.string()},
                        fmt::format("this folder is already compiled for {}, so {} cannot change it",
                                    name_of(program.manifest().target), flag),
                        fmt::format("leave out {0}, or compile the model again with {0}", flag));
    }
    return program;
}

void Program::save(const std::filesystem::path& folder) const {
    FolderWriter writer(folder);
    configuration().write(writer);
    frontend::save_graph(graph(), writer);
    nef::save_interface(interface(), writer);
    save_manifest(manifest(), writer);
    writer.commit();
}

const frontend::Graph& Program::graph() const {
    return stages_->graph;
}

const Manifest& Program::manifest() const {
    return stages_->manifest;
}

const nef::Interface& Program::interface() const {
    return stages_->interface;
}

const backends::Inventory& Program::inventory() const {
    return stages_->inventory;
}

const Configuration& Program::configuration() const {
    if (!stages_->configuration) {
        throw UserError({}, "this program was compiled without a chip configuration",
                        "compile it for the chip level");
    }
    return *stages_->configuration;
}

const nef::Build& Program::build() const {
    const std::scoped_lock lock(stages_->build_mutex);
    if (!stages_->build) {
        // The stored basis is final: the exact level and the chip both use it.
        frontend::Graph stored = graph();
        stored.settings.dimensions = stored.basis.dimensions;
        stages_->build = lower(std::move(stored), manifest());
    }
    return *stages_->build;
}

const OptionalPath& Program::origin() const {
    return stages_->origin;
}

double Program::compile_seconds() const {
    return stages_->seconds;
}

frontend::NodeId node_named(const frontend::Graph& graph, std::string_view name) {
    std::vector<std::string> names;
    for (const frontend::Node& node : graph.nodes) {
        if (node.name == name) {
            return static_cast<frontend::NodeId>(names.size());
        }
        names.push_back(node.name);
    }
    throw UserError({}, fmt::format("the model has no node \"{}\"", name), suggest(name, names));
}

std::string read_model_file(const std::filesystem::path& file) {
    return read_file(file, limits::model_bytes);
}

} // namespace sspmap::driver
