#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "frontend/support/json.hpp"

/// The chips, cores and links of a SpiNNaker 1 machine. The geometry is SpiNNMachine's.
namespace sspmap::mapping::spinnaker {

inline constexpr int link_count = 6; ///< east, north-east, north, west, south-west, south
inline constexpr int core_count = 18;
inline constexpr int largest_side = 256;

[[nodiscard]] constexpr int opposite(int link) {
    return (link + 3) % link_count;
}

struct ChipAt {
    int x = 0;
    int y = 0;

    auto operator<=>(const ChipAt&) const = default;
};

/// 2 by 2 is a SpiNN-3 and 8 by 8 a SpiNN-5. A larger side is a multiple of 12, which wraps around, or 4
/// more than one.
struct Machine {
    /// Bit l of `links` and bit p of `cores` are set for what does not work.
    struct Faults {
        bool dead = false;
        std::uint32_t links = 0;
        std::uint32_t cores = 0;
    };
    Location where; ///< of its description, for messages
    int width = 0;  ///< 0: the compiler takes the smallest intact machine that holds the model
    int height = 0;
    int cores_per_chip = 16; ///< the highest number to use; real chips have 16 or 17
    std::map<ChipAt, Faults> faults;
};

/// Reads a machine description, as `--machine` names and the loader's `describe` writes.
[[nodiscard]] Machine read_machine(const std::filesystem::path& file);
[[nodiscard]] Machine parse_machine(const JsonValue& description);
[[nodiscard]] std::string to_json(const Machine& machine);

[[nodiscard]] std::string to_string(ChipAt chip);
/// A number below width * height.
[[nodiscard]] std::size_t chip_index(const Machine& machine, ChipAt chip);
[[nodiscard]] bool has_chip(const Machine& machine, ChipAt chip);
/// The chip at the far end of a working link.
[[nodiscard]] std::optional<ChipAt> neighbour(const Machine& machine, ChipAt chip, int link);
/// The working application cores of a chip, by virtual number.
[[nodiscard]] std::vector<int> cores_of(const Machine& machine, ChipAt chip);
/// The chips that links join to chip (0, 0), nearest first.
[[nodiscard]] std::vector<ChipAt> reachable_chips(const Machine& machine);
/// The Ethernet chip of the board that a chip is on.
[[nodiscard]] ChipAt board_of(const Machine& machine, ChipAt chip);
/// Hops between two chips if every link worked.
[[nodiscard]] int distance(const Machine& machine, ChipAt from, ChipAt to);
/// The smallest intact machine of SpiNN-5 boards with at least this many chips. What uses only its first
/// four chips runs on a SpiNN-3 too.
[[nodiscard]] Machine smallest_machine(std::size_t chips);

} // namespace sspmap::mapping::spinnaker
