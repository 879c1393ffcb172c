#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "backends/spinnaker/image.hpp"

/// What the host does at the edge of the machine, the same for the emulator and for a board.
namespace sspmap::backends::spinnaker {

/// The payload of each line.
[[nodiscard]] inline std::vector<std::int32_t> encode_lines(std::span<const std::int32_t> fraction_bits,
                                                            std::span<const double> levels) {
    if (levels.size() != fraction_bits.size()) {
        throw std::invalid_argument("the levels do not match the lines");
    }
    std::vector<std::int32_t> payloads(levels.size());
    for (std::size_t line = 0; line < levels.size(); ++line) {
        const double level = std::fmax(-1.0, std::fmin(levels[line], 1.0));
        payloads[line] = static_cast<std::int32_t>(std::lround(level * (1 << fraction_bits[line])));
    }
    return payloads;
}

/// One step of a trace, from each probe's payload summed over the cores.
inline void decode_probes(std::span<const double> units, const std::uint32_t* sums, float* values) {
    for (std::size_t probe = 0; probe < units.size(); ++probe) {
        values[probe] = static_cast<float>(static_cast<std::int32_t>(sums[probe]) * units[probe]);
    }
}

inline void require_shape(const LearnedShape& shape, std::span<const std::int8_t> weights) {
    if (weights.size() != shape.weights()) {
        throw std::invalid_argument("the weights do not match the learned connection");
    }
}

/// Where one copy of one row of a learned connection is.
struct LearnedRowPlace {
    std::uint32_t core = 0;
    LearnedRowName name;
    std::uint32_t address = 0;
};

[[nodiscard]] inline std::vector<LearnedRowPlace> learned_row_places(const Image& image) {
    std::vector<LearnedRowPlace> places;
    for (std::uint32_t core = 0; core < image.cores.size(); ++core) {
        std::uint32_t address = image.cores[core].memory.header().learned_weights.offset;
        for (const LearnedRowName& name : image.cores[core].learned_rows) {
            places.push_back({core, name, address});
            address += image.learned[name.connection].pre;
        }
    }
    return places;
}

} // namespace sspmap::backends::spinnaker
