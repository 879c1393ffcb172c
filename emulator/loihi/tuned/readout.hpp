#pragma once

#include <cstdint>
#include <vector>

#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Consecutive probes that are read together. Spikes are summed in vectors along time, 32 bits to a step, so
/// they are fetched in half words.
struct Readout {
    static constexpr std::uint32_t most_probes = 32;
    static constexpr std::uint32_t half_lanes = word_lanes / 2;

    /// A few neighbouring neurons. Its table has their summed weights for each pattern of spikes, and is one
    /// vector long, so a shuffle looks up many steps at once.
    struct Term {
        std::uint32_t shift = 0;
        std::uint32_t first_weight = 0;
    };
    /// Terms from one half word. Pieces are added in 32 bits, up to one that closes the sum.
    struct Piece {
        std::uint32_t half_word = 0;
        std::uint32_t end_term = 0;
        bool closes = true;
    };
    struct GradedTerm {
        Lane lane = 0;
        std::int32_t weight = 0;
    };
    /// Its items follow those of the probe before. It has either pieces or graded terms.
    struct Probe {
        std::uint32_t end_piece = 0;
        std::uint32_t end_graded_term = 0;
        double scale = 0;
        /// It has one sum, and a scale that is a power of two, so floats round it just as doubles would.
        bool fits_floats = false;
    };

    std::uint32_t first_probe = 0;
    std::vector<Probe> probes;
    std::vector<Piece> pieces;
    std::vector<Term> terms;
    std::vector<GradedTerm> graded_terms;
};

/// The readouts keep their tables in `tables`.
[[nodiscard]] std::vector<Readout> make_readouts(const backends::loihi::Probes& probes, const Layout& layout,
                                                 std::uint32_t vector_lanes,
                                                 AlignedVector<std::int32_t>& tables);

} // namespace sspmap::emulator::loihi::tuned
