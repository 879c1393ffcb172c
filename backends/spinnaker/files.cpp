#include "backends/spinnaker/files.hpp"

#include <limits>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "backends/spinnaker/validate.hpp"
#include "frontend/support/json.hpp"

namespace sspmap::backends::spinnaker {
namespace {

constexpr int format_version = 1;
constexpr const char* format_name = "sspmap-spinnaker";

using Words = std::vector<std::uint32_t>;

std::string array_file(const char* name) {
    return fmt::format("spinnaker_{}.npy", name);
}

/// One of the arrays of whole numbers, as it is written.
struct Table {
    const char* name;
    std::size_t columns;
    Words words;

    void add(auto... row) { (words.push_back(static_cast<std::uint32_t>(row)), ...); }

    void write_to(FolderWriter& folder) const {
        folder.write_array<std::uint32_t>(array_file(name), words, {words.size() / columns, columns});
    }
};

struct Tables {
    Table cores{"cores", 4};               ///< x, y, number, bytes
    Table lines{"lines", 2};               ///< core, line
    Table probes{"probes", 2};             ///< core, probe
    Table learned_rows{"learned_rows", 3}; ///< core, connection, row
    Table learned{"learned", 2};           ///< rows, pre
    Table routes{"routes", 5};             ///< x, y, key, mask, route
    Table branches{"branches", 6};         ///< the same, and whether it is straight

    std::array<Table*, 7> all() {
        return {&cores, &lines, &probes, &learned_rows, &learned, &routes, &branches};
    }
};

void add_core(const Core& core, std::size_t index, Tables& tables) {
    tables.cores.add(core.chip.x, core.chip.y, core.number, core.memory.bytes().size());
    for (const std::uint32_t line : core.lines) {
        tables.lines.add(index, line);
    }
    for (const std::uint32_t probe : core.probes) {
        tables.probes.add(index, probe);
    }
    for (const LearnedRowName& name : core.learned_rows) {
        tables.learned_rows.add(index, name.connection, name.row);
    }
}

void add_router(const Router& router, Tables& tables) {
    for (const auto& entry : router.table) {
        tables.routes.add(router.chip.x, router.chip.y, entry.key, entry.mask, entry.route);
    }
    for (const auto& [entry, straight] : router.branches) {
        tables.branches.add(router.chip.x, router.chip.y, entry.key, entry.mask, entry.route, straight);
    }
}

class Reader {
public:
    explicit Reader(const FolderReader& folder)
        : folder_(folder), file_((folder.path() / manifest_name).string()) {}

    Image run() {
        read_manifest();
        image_.line_fraction_bits = folder_.read_array<std::int32_t>(array_file("line_bits"));
        image_.probe_units = folder_.read_array<double>(array_file("probe_units"));
        read_cores();
        for_each_row(tables_.lines, [&](const auto* row) { core(row[0]).lines.push_back(row[1]); });
        for_each_row(tables_.probes, [&](const auto* row) { core(row[0]).probes.push_back(row[1]); });
        for_each_row(tables_.learned_rows,
                     [&](const auto* row) { core(row[0]).learned_rows.push_back({row[1], row[2]}); });
        for_each_row(tables_.learned, [&](const auto* row) { image_.learned.push_back({row[0], row[1]}); });
        read_routers();
        validate(image_, file_);
        return std::move(image_);
    }

private:
    static ChipAt chip_at(const std::uint32_t* row) {
        return {static_cast<int>(row[0]), static_cast<int>(row[1])};
    }

    Core& core(std::uint32_t index) {
        require_sound(index < image_.cores.size(), file_, "a table names a core that does not exist");
        return image_.cores[index];
    }

    void for_each_row(const Table& table, auto&& visit) const {
        const Words words = folder_.read_array<std::uint32_t>(array_file(table.name));
        require_sound(words.size() % table.columns == 0, file_, "an array has the wrong shape");
        for (std::size_t first = 0; first < words.size(); first += table.columns) {
            visit(&words[first]);
        }
    }

    void read_manifest() {
        constexpr std::int64_t largest = std::numeric_limits<std::int32_t>::max();
        const JsonValue manifest = JsonValue::parse(folder_.read_text(manifest_name), file_);
        require_sound(manifest.at("format").string() == format_name, file_, "its format has another name");
        if (const std::int64_t version = manifest.at("version").integer(1, largest);
            version > format_version) {
            throw UserError(manifest.at("version").where(),
                            fmt::format("this SpiNNaker configuration has version {}, but this sspmap reads "
                                        "version {}",
                                        version, format_version),
                            "install a newer sspmap, or compile the model again");
        }
        manifest.allow_only({"format", "version", "tick_us", "machine", "nodes"});
        image_.tick_us = static_cast<std::uint32_t>(manifest.at("tick_us").integer(1, largest));
        image_.machine = mapping::spinnaker::parse_machine(manifest.at("machine"));
        for (const JsonValue& node : manifest.at("nodes").items()) {
            image_.owners.push_back(node.string());
        }
    }

    void read_cores() {
        const auto memory = folder_.read_array<std::uint8_t>(array_file("memory"));
        std::span unread(memory);
        for_each_row(tables_.cores, [&](const std::uint32_t* row) {
            require_sound(row[3] >= sizeof(kernel::Header) && row[3] <= unread.size(), file_,
                          "a core's size is out of range");
            image_.cores.push_back({chip_at(row), static_cast<int>(row[2]), Memory(unread.first(row[3]))});
            unread = unread.subspan(row[3]);
        });
        require_sound(unread.empty(), file_, "there is more memory than the cores have");
    }

    void read_routers() {
        std::map<ChipAt, Router> routers;
        for_each_row(tables_.routes, [&](const std::uint32_t* row) {
            routers[chip_at(row)].table.push_back({row[2], row[3], row[4]});
        });
        for_each_row(tables_.branches, [&](const std::uint32_t* row) {
            routers[chip_at(row)].branches.push_back({{row[2], row[3], row[4]}, row[5] != 0});
        });
        for (auto& [chip, router] : routers) {
            image_.routers.emplace_back(std::move(router)).chip = chip;
        }
    }

    const FolderReader& folder_;
    std::string file_;
    Tables tables_;
    Image image_;
};

} // namespace

void write(const Image& image, FolderWriter& folder) {
    Tables tables;
    std::vector<std::uint8_t> memory;
    for (std::size_t index = 0; index < image.cores.size(); ++index) {
        const Core& core = image.cores[index];
        add_core(core, index, tables);
        memory.insert(memory.end(), core.memory.bytes().begin(), core.memory.bytes().end());
    }
    for (const LearnedShape& shape : image.learned) {
        tables.learned.add(shape.rows, shape.pre);
    }
    for (const Router& router : image.routers) {
        add_router(router, tables);
    }
    for (const Table* table : tables.all()) {
        table->write_to(folder);
    }
    folder.write_array<std::uint8_t>(array_file("memory"), memory);
    folder.write_array<std::int32_t>(array_file("line_bits"), image.line_fraction_bits);
    folder.write_array<double>(array_file("probe_units"), image.probe_units);
    folder.write_text(manifest_name,
                      fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"tick_us\": {},\n"
                                  "  \"machine\": {},\n  \"nodes\": {}\n}}\n",
                                  format_name, format_version, image.tick_us, to_json(image.machine),
                                  nlohmann::json(image.owners).dump()));
}

Image read(const FolderReader& folder) {
    return Reader(folder).run();
}

} // namespace sspmap::backends::spinnaker
