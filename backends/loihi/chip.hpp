#pragma once

#include <array>
#include <cstdint>

#include "backends/loihi/image.hpp"
#include "mapping/loihi/target.hpp"

/// The machine that an image is for: its limits, and where its routers are.
namespace sspmap::backends::loihi {

/// In the order of Generation. Files hold those numbers, so a new chip goes last.
inline constexpr std::array targets{mapping::loihi::loihi1, mapping::loihi::loihi2};

[[nodiscard]] constexpr const mapping::loihi::Target& target_of(Generation generation) {
    return targets.at(static_cast<std::size_t>(generation) - 1);
}

inline constexpr int cores_per_tile = 4;
inline constexpr int chip_width_tiles = 8;
inline constexpr int chip_height_tiles = 4;
inline constexpr int tiles_per_chip = chip_width_tiles * chip_height_tiles;
inline constexpr int chips_per_column = 4;

/// A router of the one mesh that all the chips form. Messages go along x first. The host joins at (0, 0).
struct Router {
    int x = 0;
    int y = 0;
};

[[nodiscard]] constexpr Router router_of(const CorePlace& place) {
    return {.x = place.chip / chips_per_column * chip_width_tiles + place.tile / chip_height_tiles,
            .y = place.chip % chips_per_column * chip_height_tiles + place.tile % chip_height_tiles};
}

} // namespace sspmap::backends::loihi
