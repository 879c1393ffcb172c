#include "emulator/loihi/tuned/history.hpp"

#include <algorithm>
#include <bit>

namespace sspmap::emulator::loihi::tuned {
namespace {

/// Batches get shorter where longer ones would make the history larger than this.
constexpr std::size_t affordable_bytes = std::size_t{192} << 20;
/// With a stride of a power of two, one step's bits would all fall in a few sets of the cache.
constexpr std::size_t stride_padding = 8;

} // namespace

History::History(const backends::loihi::Image& image, const Layout& layout) : layout_(layout) {
    for (const backends::loihi::Core& core : image.cores) {
        for (const backends::loihi::SynapseRun& run : core.runs) {
            past_steps_ = std::max<std::uint32_t>(past_steps_, run.delay_steps + 1);
        }
    }
    const std::size_t slot_bytes = layout.words.size() * sizeof(Bits) +
                                   std::size_t{layout.graded_words} * word_lanes * sizeof(std::int32_t);
    slots_ = std::bit_ceil(past_steps_ + Batch::longest);
    while (slots_ * slot_bytes > affordable_bytes && slots_ / 2 > past_steps_) {
        slots_ /= 2;
    }
    stride_ = slots_ + stride_padding;
    bits_.resize(layout.words.size() * stride_ + Batch::longest); // vectors may read past the last slot
    payloads_.resize(std::size_t{layout.graded_words} * (slots_ + 1) * word_lanes);
}

Batch History::next_batch(std::int64_t steps_done, std::uint32_t steps_left) const {
    const std::uint32_t first_slot = steps_done & (slots_ - 1);
    return {first_slot, std::min({steps_left, Batch::longest, slots_ - past_steps_, slots_ - first_slot})};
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

void History::archive(StateArchive& state, std::int64_t steps_done) {
    for (std::uint32_t back = 1; back <= past_steps_; ++back) {
        const std::uint32_t slot = slot_before(steps_done & (slots_ - 1), back);
        for (std::size_t index = 0; index < layout_.words.size(); ++index) {
            const Word& word = layout_.words[index];
            state.field(bits(index)[slot]);
            if (word.graded()) {
                state.array(std::span(payloads(word.graded_index, slot), word.sources));
            }
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned
