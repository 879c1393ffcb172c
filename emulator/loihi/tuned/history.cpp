#include "emulator/loihi/tuned/history.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace sspmap::emulator::loihi::tuned {
namespace {

/// Batches get shorter where longer ones would make the history larger than this.
constexpr std::size_t affordable_bytes = std::size_t{192} << 20;
/// Batches start on a cache line.
constexpr std::uint32_t line_slots = 8;

} // namespace

History::History(const backends::loihi::Image& image, const Layout& layout) : layout_(layout) {
    for (const backends::loihi::Core& core : image.cores) {
        for (const backends::loihi::SynapseRun& run : core.runs) {
            past_steps_ = std::max<std::uint32_t>(past_steps_, run.delay_steps + 1);
        }
    }
    const std::size_t slot_bytes = layout.words.size() * sizeof(Bits) +
                                   std::size_t{layout.graded_words} * word_lanes * sizeof(std::int32_t);
    while (longest_batch_ * slot_bytes > affordable_bytes && longest_batch_ > line_slots) {
        longest_batch_ /= 2;
    }
    // Spare slots let many short batches pass between moves of a long past. An odd number of lines keeps one
    // step's bits from all falling in a few sets of the cache.
    next_slot_ = first_batch_slot();
    slots_ = (next_slot_ + longest_batch_ + past_steps_ / 2) / line_slots * line_slots | line_slots;
    bits_.resize(layout.words.size() * slots_ + Batch::longest); // vectors may read past the last slot
    payloads_.resize(std::size_t{layout.graded_words} * slots_ * word_lanes);
}

std::uint32_t History::first_batch_slot() const {
    return (past_steps_ + line_slots - 1) / line_slots * line_slots;
}

void History::finish(Batch batch) {
    next_slot_ = batch.first_slot + batch.steps;
    if (next_slot_ + longest_batch_ <= slots_) {
        return;
    }
    const std::uint32_t from = std::exchange(next_slot_, first_batch_slot()) - past_steps_;
    const std::uint32_t to = next_slot_ - past_steps_;
    for (std::size_t word = 0; word < layout_.words.size(); ++word) {
        std::copy_n(bits(word) + from, past_steps_, bits(word) + to);
    }
    for (std::size_t index = 0; index < layout_.graded_words; ++index) {
        std::copy_n(payloads(index, from), past_steps_ * word_lanes, payloads(index, to));
    }
}

void History::list_spikes(std::uint32_t slot, std::vector<Spike>& spikes) const {
    spikes.clear();
    std::uint32_t first_neuron = 0;
    for (std::size_t index = layout_.host_words(); index < layout_.words.size(); ++index) {
        const Word& word = layout_.words[index];
        for (Bits left = bits(index)[slot]; left != 0; left &= left - 1) {
            const std::uint32_t lane = std::countr_zero(left);
            spikes.push_back(
                {first_neuron + lane, word.graded() ? payloads(word.graded_index, slot)[lane] : 1});
        }
        first_neuron += word.sources;
    }
}

void History::archive(StateArchive& state) {
    for (std::uint32_t back = 1; back <= past_steps_; ++back) {
        const std::uint32_t slot = next_slot_ - back;
        SourceId first = 0;
        for (std::size_t core = 0; core < layout_.first_words.size(); ++core) {
            for (const SourceId end = layout_.first_source(core); first < end;) {
                const SourceId next = std::min(first + word_lanes, end);
                archive_sources(state, slot, first, next);
                first = next;
            }
        }
    }
}

void History::archive_sources(StateArchive& state, std::uint32_t slot, SourceId first, SourceId end) {
    // Calls `visit(bits, mask, shift)` for each word that has some of the sources.
    const auto for_each_word = [&](const auto& visit) {
        for (SourceId source = first; source < end;) {
            const Lane lane = layout_.lanes[source];
            const Word& word = layout_.words[lane / word_lanes];
            const std::uint32_t count = std::min(end, word.first_source + word.sources) - source;
            visit(bits(lane / word_lanes)[slot], ~Bits{0} >> (word_lanes - count) << (lane % word_lanes),
                  static_cast<int>(source - first) - static_cast<int>(lane % word_lanes));
            source += count;
        }
    };
    Bits packed = 0;
    for_each_word([&](Bits sent, Bits mask, int shift) { packed |= std::rotl(sent & mask, shift); });
    state.field(packed);
    for_each_word(
        [&](Bits& sent, Bits mask, int shift) { sent = (sent & ~mask) | (std::rotr(packed, shift) & mask); });
    if (const Word& word = layout_.words[layout_.lanes[first] / word_lanes]; word.graded()) {
        state.array(std::span(payloads(word.graded_index, slot), word.sources));
    }
}

} // namespace sspmap::emulator::loihi::tuned
