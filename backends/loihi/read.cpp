#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/file_layout.hpp"
#include "backends/loihi/files.hpp"
#include "backends/loihi/validate.hpp"
#include "frontend/support/json.hpp"

namespace sspmap::backends::loihi {
namespace {

/// Hands out the rows of a table in order. Nothing is allocated for a count before the file has shown that
/// it holds so many rows.
template <typename T, std::size_t Columns>
class Rows {
public:
    using Row = std::span<const T, Columns>;

    Rows(const FolderReader& folder, layout::Table<T, Columns> table)
        : where_{(folder.path() / table.file).string()}, values_(folder.read_array<T>(table.file)) {}

    /// Appends what `convert` makes of each of the next rows.
    template <typename Part, typename Convert>
    void take(std::size_t count, std::vector<Part>& parts, const Convert& convert) {
        require(count <= (values_.size() - next_) / Columns, "this array is shorter than the manifest says");
        if (parts.empty()) {
            parts.reserve(count);
        }
        for (; count > 0; --count, next_ += Columns) {
            parts.push_back(convert(Row(&values_[next_], Columns)));
        }
    }

    void finish() const { require(next_ == values_.size(), "this array is longer than the manifest says"); }

    template <typename Narrow>
    [[nodiscard]] Narrow narrow(std::int64_t value) const {
        require(std::in_range<Narrow>(value), "this array has a value that its field cannot hold");
        return static_cast<Narrow>(value);
    }

    void require(bool holds, const char* fault) const {
        if (!holds) {
            refuse_damaged(where_, fault);
        }
    }

private:
    Location where_;
    std::vector<T> values_;
    std::size_t next_ = 0;
};

template <typename T>
T whole(const JsonValue& value) {
    return static_cast<T>(value.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <typename T, std::size_t Count>
std::array<T, Count> wholes(const JsonValue& list) {
    const std::vector<JsonValue> items = list.items();
    if (items.size() != Count) {
        refuse_damaged(list.where(), fmt::format("this list needs {} numbers", Count));
    }
    std::array<T, Count> values{};
    std::ranges::transform(items, values.begin(), whole<T>);
    return values;
}

void require_known_format(const JsonValue& manifest) {
    if (manifest.at("format").string() != layout::format) {
        refuse_damaged(manifest.at("format").where(),
                       fmt::format("its format is not \"{}\"", layout::format));
    }
    const JsonValue version = manifest.at("version");
    if (const std::int64_t number = version.integer(1, std::numeric_limits<std::int32_t>::max());
        number > layout::version) {
        throw UserError(version.where(),
                        fmt::format("this Loihi configuration has version {}, which is newer than the "
                                    "version {} that this sspmap reads",
                                    number, layout::version),
                        "use a newer sspmap, or compile the model again");
    }
    manifest.allow_only({"format", "version", "generation", "owners", "cores", "learned", "probe_entries"});
}

Core read_tables(const JsonValue& entry) {
    entry.allow_only({"place", "neurons", "axons", "profiles", "thresholds", "formats"});
    const auto [chip, tile, slot] = wholes<std::int32_t, 3>(entry.at("place"));
    Core core{.place = {chip, tile, slot}};
    for (const JsonValue& profile : entry.at("profiles").items()) {
        profile.allow_only({"kind", "du", "dv", "shift"});
        const auto& [lif, sum, product] = layout::neuron_kinds;
        core.profiles.push_back({static_cast<NeuronKind>(profile.at("kind").choice({lif, sum, product})),
                                 whole<std::int32_t>(profile.at("du")), whole<std::int32_t>(profile.at("dv")),
                                 whole<std::int32_t>(profile.at("shift"))});
    }
    for (const JsonValue& threshold : entry.at("thresholds").items()) {
        core.thresholds.push_back(whole<std::int32_t>(threshold));
    }
    for (const JsonValue& format : entry.at("formats").items()) {
        const auto [exponent, weight_bits, delay_bits] = wholes<std::int32_t, 3>(format);
        core.formats.push_back({exponent, weight_bits, delay_bits});
    }
    return core;
}

void read_neurons(const FolderReader& folder, const std::vector<JsonValue>& entries,
                  std::vector<Core>& cores) {
    Rows rows(folder, layout::neurons);
    for (std::size_t index = 0; index < cores.size(); ++index) {
        for (const JsonValue& stretch : entries[index].at("neurons").items()) {
            const std::array owner_and_count = wholes<std::uint32_t, 2>(stretch);
            rows.take(owner_and_count[1], cores[index].neurons, [&](auto row) {
                return Neuron{owner_and_count[0], row[0], rows.narrow<std::uint8_t>(row[1]),
                              rows.narrow<std::uint8_t>(row[2]), rows.narrow<std::uint8_t>(row[3])};
            });
        }
    }
    rows.finish();
}

void read_axons(const FolderReader& folder, const std::vector<JsonValue>& entries, std::vector<Core>& cores) {
    Rows rows(folder, layout::axons);
    for (std::size_t index = 0; index < cores.size(); ++index) {
        std::vector<std::uint32_t>& firsts = cores[index].axon_first_runs;
        firsts.push_back(0);
        rows.take(whole<std::uint32_t>(entries[index].at("axons")), cores[index].axon_sources, [&](auto row) {
            firsts.push_back(rows.narrow<std::uint32_t>(std::int64_t{firsts.back()} + row[1]));
            return row[0];
        });
        firsts.shrink_to_fit();
    }
    rows.finish();
}

void read_runs(const FolderReader& folder, std::vector<Core>& cores) {
    Rows rows(folder, layout::runs);
    Rows starts(folder, layout::run_starts);
    for (Core& core : cores) {
        std::vector<std::uint32_t> first_mantissas;
        starts.take(core.axon_first_runs.back(), first_mantissas, [](auto row) { return row[0]; });
        rows.take(first_mantissas.size(), core.runs, [&](auto row) {
            return SynapseRun{first_mantissas[core.runs.size()],
                              row[0],
                              row[1],
                              rows.narrow<std::uint8_t>(row[2]),
                              rows.narrow<std::uint8_t>(row[3]),
                              rows.narrow<std::uint8_t>(row[4])};
        });
    }
    rows.finish();
    starts.finish();
}

std::vector<LearnedBlock> read_learned(const FolderReader& folder, const std::vector<JsonValue>& entries) {
    Rows pre(folder, layout::learned_pre);
    Rows post(folder, layout::learned_post);
    std::vector<LearnedBlock> blocks;
    for (const JsonValue& entry : entries) {
        entry.allow_only({"exponent", "rows", "pre", "post"});
        LearnedBlock block{.exponent = whole<std::int32_t>(entry.at("exponent")),
                           .rows = whole<std::uint32_t>(entry.at("rows"))};
        pre.take(whole<std::uint32_t>(entry.at("pre")), block.pre, [](auto row) { return row[0]; });
        post.take(whole<std::uint32_t>(entry.at("post")), block.post, [](auto row) {
            return LearnedBlock::Post{static_cast<SourceId>(row[0]), static_cast<SourceId>(row[1]),
                                      static_cast<SourceId>(row[2]), static_cast<std::uint32_t>(row[3]),
                                      row[4]};
        });
        blocks.push_back(std::move(block));
    }
    pre.finish();
    post.finish();
    return blocks;
}

Probes read_probes(const FolderReader& folder, std::uint32_t entries) {
    Probes probes{.scales = folder.read_array<double>(layout::probe_scales.file)};
    probes.first_entries.assign(probes.scales.size() + 1, 0);
    Rows rows(folder, layout::probes);
    std::int32_t last = 0;
    rows.take(entries, probes.weights, [&](auto row) {
        rows.require(row[0] >= last && row[0] < std::ssize(probes.scales),
                     "this array has a probe out of order or range");
        last = row[0];
        ++probes.first_entries[last + 1];
        probes.neurons.push_back(static_cast<SourceId>(row[1]));
        return row[2];
    });
    rows.finish();
    std::partial_sum(probes.first_entries.begin(), probes.first_entries.end(), probes.first_entries.begin());
    return probes;
}

} // namespace

Image read(const FolderReader& folder) {
    const Location where{(folder.path() / layout::manifest).string()};
    const JsonValue manifest = JsonValue::parse(folder.read_text(layout::manifest), where.file);
    require_known_format(manifest);

    Image image{.generation = static_cast<Generation>(manifest.at("generation").integer(1, targets.size()))};
    for (const JsonValue& owner : manifest.at("owners").items()) {
        image.owners.push_back(owner.string());
    }
    const std::vector<JsonValue> cores = manifest.at("cores").items();
    std::ranges::transform(cores, std::back_inserter(image.cores), read_tables);
    read_neurons(folder, cores, image.cores);
    read_axons(folder, cores, image.cores);
    read_runs(folder, image.cores);
    image.line_fraction_bits = folder.read_array<std::int32_t>(layout::lines.file);
    image.mantissas = folder.read_array<std::int8_t>(layout::mantissas.file);
    image.learned = read_learned(folder, manifest.at("learned").items());
    image.probes = read_probes(folder, whole<std::uint32_t>(manifest.at("probe_entries")));
    validate(image, where);
    return image;
}

} // namespace sspmap::backends::loihi
