#pragma once

#include <cstdint>
#include <vector>

#include "emulator/loihi/routes.hpp"
#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// One thread's share of finding the load on each pipeline at each step of a batch. Where many sources share
/// a route, their spikes are counted a word at a time and charged together.
struct Tally {
    struct Members {
        std::uint32_t route = 0;
        std::uint32_t word = 0;
        Bits mask = 0;
    };

    /// Consecutive words of so many routes that they are charged spike by spike. Where those routes lead to
    /// few cores, a table makes that a few vector additions.
    struct Mixed {
        static constexpr std::uint32_t most_words = 16;
        static constexpr std::size_t column_step = 32;

        /// One base-256 digit of the charges to a counter, in units of their greatest common divisor.
        struct Column {
            std::uint32_t counter = 0;
            Ticks unit = 0;
        };

        SourceId first_source = 0;
        std::uint32_t sources = 0;
        std::uint32_t first_word = 0;
        std::uint32_t words = 0;
        std::vector<Column> columns;
        AlignedVector<std::uint8_t> table; ///< [lane][column], or empty
    };

    std::vector<Members> members; ///< in order of route
    std::vector<Mixed> mixed;
    AlignedVector<Ticks> ticks; ///< [counter][step of the batch], and zero between batches
    double step_ns = 0;         ///< a rough guess at the time that it takes
};

/// At most `threads` tallies that share no route.
[[nodiscard]] std::vector<Tally> make_tallies(const Layout& layout, const Routes& routes, int threads);

} // namespace sspmap::emulator::loihi::tuned
