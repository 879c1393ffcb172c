#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emulator/chip.hpp"
#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Consecutive steps that are run together, as slots of the history.
struct Batch {
    static constexpr std::uint32_t longest = 64;

    std::uint32_t first_slot = 0;
    std::uint32_t steps = 0;
};

/// What every source sent in the latest steps, a slot for each. Readers fetch their input from here when
/// it is due, so a delay costs nothing, and a part of the network may run a whole batch ahead of its readers.
class History {
public:
    History(const backends::loihi::Image& image, const Layout& layout);

    /// The slots that are free for the next batch.
    [[nodiscard]] Batch room() const { return {next_slot_, longest_batch_}; }
    /// Makes room after a batch. The steps that can still be read move to the front when they must.
    void finish(Batch batch);

    /// Which of a word's lanes sent something, by slot.
    [[nodiscard]] Bits* bits(std::size_t word) { return &bits_[word * slots_]; }
    [[nodiscard]] const Bits* bits(std::size_t word) const { return &bits_[word * slots_]; }
    [[nodiscard]] bool sent(Lane lane, std::uint32_t slot) const {
        return (bits(lane / word_lanes)[slot] & bit_of(lane)) != 0;
    }

    /// A graded word's payloads by lane, with 1 for a plain spike. Only lanes that sent hold a meaning.
    [[nodiscard]] std::int32_t* payloads(std::size_t graded_index, std::uint32_t slot) {
        return &payloads_[(graded_index * slots_ + slot) * word_lanes];
    }
    [[nodiscard]] const std::int32_t* payloads(std::size_t graded_index, std::uint32_t slot) const {
        return &payloads_[(graded_index * slots_ + slot) * word_lanes];
    }

    /// Replaces `spikes` with the neurons' messages of one step.
    void list_spikes(std::uint32_t slot, std::vector<Spike>& spikes) const;
    /// Keeps the steps that can still be read.
    void archive(StateArchive& state);

private:
    [[nodiscard]] std::uint32_t first_batch_slot() const;
    /// A saved state has the sources of the host and of each core 64 at a time, however they lie in words.
    void archive_sources(StateArchive& state, std::uint32_t slot, SourceId first, SourceId end);

    const Layout& layout_;
    std::uint32_t past_steps_ = 1; ///< how far back a reader looks
    std::uint32_t longest_batch_ = Batch::longest;
    std::uint32_t slots_ = 0;
    std::uint32_t next_slot_ = 0;
    AlignedVector<Bits> bits_;
    AlignedVector<std::int32_t> payloads_;
};

} // namespace sspmap::emulator::loihi::tuned
