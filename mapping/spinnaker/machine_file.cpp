#include <fmt/core.h>
#include <fmt/ranges.h>

#include "frontend/support/files.hpp"
#include "frontend/support/limits.hpp"
#include "mapping/spinnaker/machine.hpp"

namespace sspmap::mapping::spinnaker {
namespace {

constexpr int format_version = 1;

void require_version(const JsonValue& version) {
    const std::int64_t number = version.integer(1, 1'000'000);
    if (number > format_version) {
        throw UserError(
            version.where(),
            fmt::format("this machine description has version {}, but this sspmap reads version {}", number,
                        format_version),
            "install a newer sspmap");
    }
}

void require_known_shape(const Machine& machine) {
    const auto tiles = [](int side) { return side >= 12 && (side % 12 == 0 || side % 12 == 4); };
    const bool one_board = machine.width == machine.height && (machine.width == 2 || machine.width == 8);
    if (!one_board && !(tiles(machine.width) && tiles(machine.height))) {
        throw UserError(machine.where,
                        fmt::format("no SpiNNaker machine is {} by {} chips", machine.width, machine.height),
                        "a SpiNN-3 is 2 by 2 and a SpiNN-5 is 8 by 8; the sides of a larger machine are "
                        "multiples of 12, or 4 more");
    }
}

std::vector<JsonValue> listed(const JsonValue& description, std::string_view key) {
    const std::optional<JsonValue> list = description.find(key);
    return list ? list->items() : std::vector<JsonValue>{};
}

/// The faults of the chip that `entry` starts with.
Machine::Faults& faults_at(Machine& machine, const JsonValue& entry, std::size_t length, const char* form) {
    const std::vector<JsonValue> numbers = entry.items();
    if (numbers.size() != length) {
        throw UserError(entry.where(),
                        fmt::format("expected {} numbers, but found {}", length, numbers.size()),
                        fmt::format("write {}", form));
    }
    const ChipAt chip{static_cast<int>(numbers[0].integer(0, machine.width - 1)),
                      static_cast<int>(numbers[1].integer(0, machine.height - 1))};
    if (!has_chip({.width = machine.width, .height = machine.height}, chip)) {
        throw UserError(entry.where(), fmt::format("a machine of this size has no {}", to_string(chip)),
                        "check the coordinates, which are x and then y");
    }
    return machine.faults[chip];
}

} // namespace

Machine parse_machine(const JsonValue& description) {
    require_version(description.at("sspmap_machine"));
    description.allow_only(
        {"sspmap_machine", "width", "height", "cores_per_chip", "dead_chips", "dead_cores", "dead_links"});
    Machine machine{.where = description.where(),
                    .width = static_cast<int>(description.at("width").integer(2, largest_side)),
                    .height = static_cast<int>(description.at("height").integer(2, largest_side))};
    require_known_shape(machine);
    if (const std::optional<JsonValue> cores = description.find("cores_per_chip")) {
        machine.cores_per_chip = static_cast<int>(cores->integer(1, core_count - 1));
    }
    for (const JsonValue& entry : listed(description, "dead_chips")) {
        faults_at(machine, entry, 2, "[x, y]").dead = true;
    }
    for (const JsonValue& entry : listed(description, "dead_cores")) {
        Machine::Faults& faults = faults_at(machine, entry, 3, "[x, y, core]");
        faults.cores |= 1U << entry.items()[2].integer(1, core_count - 1);
    }
    for (const JsonValue& entry : listed(description, "dead_links")) {
        Machine::Faults& faults = faults_at(machine, entry, 3, "[x, y, link]");
        faults.links |= 1U << entry.items()[2].integer(0, link_count - 1);
    }
    if (!has_chip(machine, {0, 0})) {
        throw UserError(machine.where, "chip (0, 0) is listed as dead, but the host talks through it",
                        "remove it from dead_chips");
    }
    return machine;
}

Machine read_machine(const std::filesystem::path& file) {
    return parse_machine(JsonValue::parse(read_file(file, limits::model_bytes), file.string()));
}

std::string to_json(const Machine& machine) {
    std::vector<std::vector<int>> chips;
    std::vector<std::vector<int>> cores;
    std::vector<std::vector<int>> links;
    for (const auto& [chip, faults] : machine.faults) {
        if (faults.dead) {
            chips.push_back({chip.x, chip.y});
        }
        for (int bit = 0; bit < core_count; ++bit) {
            if ((faults.cores >> bit & 1U) != 0) {
                cores.push_back({chip.x, chip.y, bit});
            }
            if ((faults.links >> bit & 1U) != 0) {
                links.push_back({chip.x, chip.y, bit});
            }
        }
    }
    return fmt::format(R"({{"sspmap_machine": {}, "width": {}, "height": {}, "cores_per_chip": {}, )"
                       R"("dead_chips": {}, "dead_cores": {}, "dead_links": {}}})",
                       format_version, machine.width, machine.height, machine.cores_per_chip, chips, cores,
                       links);
}

} // namespace sspmap::mapping::spinnaker
