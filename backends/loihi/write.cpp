#include <nlohmann/json.hpp>

#include "backends/loihi/file_layout.hpp"
#include "backends/loihi/files.hpp"

namespace sspmap::backends::loihi {
namespace {

using Json = nlohmann::ordered_json;

/// Pairs of an owner and its count of consecutive neurons.
std::vector<std::array<std::uint32_t, 2>> owner_stretches(const Core& core) {
    std::vector<std::array<std::uint32_t, 2>> stretches;
    for (const Neuron& neuron : core.neurons) {
        if (stretches.empty() || stretches.back()[0] != neuron.owner) {
            stretches.push_back({neuron.owner, 0});
        }
        ++stretches.back()[1];
    }
    return stretches;
}

Json describe(const Core& core) {
    Json profiles = Json::array();
    for (const Profile& profile : core.profiles) {
        profiles.push_back({{"kind", layout::neuron_kinds.at(static_cast<std::size_t>(profile.kind))},
                            {"du", profile.current_decay},
                            {"dv", profile.voltage_decay},
                            {"shift", profile.shift}});
    }
    Json formats = Json::array();
    for (const SynapseFormat& format : core.formats) {
        formats.push_back({format.exponent, format.weight_bits, format.delay_bits});
    }
    return {{"place", {core.place.chip, core.place.tile, core.place.slot}},
            {"neurons", owner_stretches(core)},
            {"axons", core.axon_sources.size()},
            {"profiles", std::move(profiles)},
            {"thresholds", core.thresholds},
            {"formats", std::move(formats)}};
}

Json describe(const LearnedBlock& block) {
    return {{"exponent", block.exponent},
            {"rows", block.rows},
            {"pre", block.pre.size()},
            {"post", block.post.size()}};
}

/// A list with one line to a part.
template <typename Part>
std::string list(const std::vector<Part>& parts) {
    std::string text = "[";
    for (const Part& part : parts) {
        text += (&part == parts.data() ? "\n  " : ",\n  ") + describe(part).dump();
    }
    return text + "]";
}

std::string manifest(const Image& image) {
    return "{\"format\": " + Json(layout::format).dump() +
           ", \"version\": " + std::to_string(layout::version) +
           ", \"generation\": " + std::to_string(static_cast<int>(image.generation)) +
           ",\n \"owners\": " + Json(image.owners).dump() + ",\n \"cores\": " + list(image.cores) +
           ",\n \"learned\": " + list(image.learned) +
           ",\n \"probe_entries\": " + std::to_string(image.probes.neurons.size()) + "}\n";
}

template <typename T, std::size_t Columns>
void write_table(FolderWriter& folder, layout::Table<T, Columns> table, const std::vector<T>& values) {
    folder.write_array<T>(table.file, values, {values.size() / Columns, Columns});
}

/// `fill` is given a function that appends one row. It runs twice, so that the table is allocated only once.
template <typename T, std::size_t Columns, typename Fill>
void write_rows(FolderWriter& folder, layout::Table<T, Columns> table, const Fill& fill) {
    std::size_t rows = 0;
    fill([&](auto...) { ++rows; });
    std::vector<T> values(rows * Columns);
    T* next = values.data();
    fill([&](auto... cells) {
        static_assert(sizeof...(cells) == Columns);
        ((*next++ = static_cast<T>(cells)), ...);
    });
    write_table(folder, table, values);
}

void write_cores(const std::vector<Core>& cores, FolderWriter& folder) {
    write_rows(folder, layout::neurons, [&](const auto& row) {
        for (const Core& core : cores) {
            for (const Neuron& neuron : core.neurons) {
                row(neuron.bias_mantissa, neuron.bias_exponent, neuron.profile, neuron.threshold);
            }
        }
    });
    write_rows(folder, layout::axons, [&](const auto& row) {
        for (const Core& core : cores) {
            for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
                row(core.axon_sources[axon], core.axon_first_runs[axon + 1] - core.axon_first_runs[axon]);
            }
        }
    });
    write_rows(folder, layout::runs, [&](const auto& row) {
        for (const Core& core : cores) {
            for (const SynapseRun& run : core.runs) {
                row(run.first_neuron, run.length, run.format, run.delay_steps, run.port);
            }
        }
    });
    write_rows(folder, layout::run_starts, [&](const auto& row) {
        for (const Core& core : cores) {
            for (const SynapseRun& run : core.runs) {
                row(run.first_mantissa);
            }
        }
    });
}

void write_learned(const std::vector<LearnedBlock>& blocks, FolderWriter& folder) {
    write_rows(folder, layout::learned_pre, [&](const auto& row) {
        for (const LearnedBlock& block : blocks) {
            for (const SourceId pre : block.pre) {
                row(pre);
            }
        }
    });
    write_rows(folder, layout::learned_post, [&](const auto& row) {
        for (const LearnedBlock& block : blocks) {
            for (const LearnedBlock::Post& post : block.post) {
                row(post.neuron, post.up, post.down, post.row, post.sign);
            }
        }
    });
}

void write_probes(const Probes& probes, FolderWriter& folder) {
    write_rows(folder, layout::probes, [&](const auto& row) {
        for (std::size_t probe = 0; probe < probes.scales.size(); ++probe) {
            for (std::size_t entry = probes.first_entries[probe]; entry < probes.first_entries[probe + 1];
                 ++entry) {
                row(probe, probes.neurons[entry], probes.weights[entry]);
            }
        }
    });
    write_table(folder, layout::probe_scales, probes.scales);
}

} // namespace

void write(const Image& image, FolderWriter& folder) {
    folder.write_text(layout::manifest, manifest(image));
    write_table(folder, layout::lines, image.line_fraction_bits);
    write_table(folder, layout::mantissas, image.mantissas);
    write_cores(image.cores, folder);
    write_learned(image.learned, folder);
    write_probes(image.probes, folder);
}

} // namespace sspmap::backends::loihi
