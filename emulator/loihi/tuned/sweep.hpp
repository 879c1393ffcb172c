#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/loihi/tuned/neurons.hpp"
#include "emulator/loihi/tuned/pieces.hpp"
#include "emulator/loihi/tuned/pool.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Neurons outside any loop, whose input for a whole batch is in the history before they start on it. A block
/// of them is taken through the batch with its state in registers, and looks its input up in tables.
struct Sweep {
    /// A table costs about the same however rarely its sources spike, and four times their weights' memory.
    static constexpr std::size_t most_tables_a_vector = 16;
    /// No word is added to a sweep that has this many windows.
    static constexpr std::size_t enough_windows = 64;
    [[nodiscard]] static constexpr std::size_t most_windows(std::uint32_t vector_lanes) {
        return enough_windows + (most_tables_a_vector * word_lanes / vector_lanes);
    }
    /// Enough independent vectors to hide the latency of an update, and a whole byte of spikes.
    [[nodiscard]] static constexpr std::uint32_t block_lanes(std::uint32_t vector_lanes) {
        return std::max(4 * vector_lanes, 8U);
    }

    /// Neighbouring sources at one delay, whose spikes are fetched together.
    struct Window {
        static constexpr std::uint32_t lanes = 16;

        Lane first_source = 0;
        std::uint16_t steps_back = 0;
        bool spans_words = false;
    };
    /// One vector of inputs, as floats, for each pattern of spikes on a few sources of a window.
    struct Table {
        static constexpr std::uint32_t most_sources = 4;

        std::uint32_t window = 0;
        std::uint32_t first_row = 0;
        std::uint16_t shift = 0;
        std::uint16_t mask = 0;
    };

    std::vector<Lane> blocks;
    std::vector<std::uint32_t> table_ends; ///< for each vector of each block
    std::vector<Table> tables;
    std::vector<Window> windows;
    double step_ns = 0; ///< a rough guess at the time to emulate one step
};

class SweepBuilder {
public:
    /// The sweeps keep the rows of their tables in `rows`, which starts with one of zeros.
    SweepBuilder(const backends::loihi::Image& image, const Layout& layout, const Neurons& neurons,
                 std::uint32_t vector_lanes, AlignedVector<std::int32_t>& rows);

    /// Adds sweeps for the words that are faster so, and returns the others. None may be in a loop.
    std::vector<std::uint32_t> add(std::span<const std::uint32_t> rising_words, std::vector<Sweep>& sweeps);

private:
    /// A table before it is summed: the weights from each of its sources.
    struct Draft {
        Lane first_source = 0;
        std::uint32_t sources = 0;
        std::uint32_t steps_back = 0;
        std::uint32_t first_weight = 0; ///< in `weights_`, as [source][lane]
    };
    struct WordDraft {
        std::vector<std::vector<Draft>> vectors;
        bool too_many_tables = false;

        void clear(std::size_t count) {
            vectors.resize(count);
            for (std::vector<Draft>& drafts : vectors) {
                drafts.clear();
            }
            too_many_tables = false;
        }
    };

    void add_piece(const Piece& piece, WordDraft& word);
    Draft& draft_for(const Piece& piece, std::vector<Draft>& drafts);
    [[nodiscard]] bool pays(std::uint32_t index, const WordDraft& word) const;
    void add_word(std::uint32_t index, const WordDraft& word, Sweep& sweep);
    static std::uint32_t window_for(const Draft& draft, std::vector<Sweep::Window>& windows);
    std::uint32_t rows_for(const Draft& draft);

    const backends::loihi::Image& image_;
    const Layout& layout_;
    const Neurons& neurons_;
    std::uint32_t vector_lanes_;
    Pool rows_;
    std::vector<WordDraft> drafts_; ///< for the words of one core
    std::vector<std::int32_t> weights_;
    AlignedVector<std::int32_t> known_weights_;
    Pool known_{known_weights_};
    std::unordered_map<std::uint64_t, std::uint32_t>
        known_rows_; ///< by place of the weights, and their number
};

} // namespace sspmap::emulator::loihi::tuned
