#include "emulator/loihi/tuned/learning.hpp"

#include <algorithm>

namespace sspmap::emulator::loihi::tuned {

Learning::Learning(LearnedWeights& learned, const Layout& layout)
    : weights(&learned), fired(learned.block().pre.size()), changes(learned.row_length()) {
    for (const SourceId source : learned.block().pre) {
        pre.push_back(layout.lanes[source]);
    }
    for (const backends::loihi::LearnedBlock::Post& each : learned.block().post) {
        for (const auto& [teacher, change] : {std::pair(each.up, 1), std::pair(each.down, -1)}) {
            if (teacher != backends::loihi::no_source) {
                teachers.push_back({static_cast<std::uint32_t>(post.size()), layout.lanes[teacher], change});
            }
        }
        post.push_back(layout.lanes[each.neuron]);
    }
}

std::vector<Learning> learning_in(std::span<LearnedWeights> blocks, const Layout& layout,
                                  std::span<const std::uint32_t> rising_words) {
    std::vector<Learning> found;
    for (LearnedWeights& weights : blocks) {
        const auto& post = weights.block().post;
        if (!post.empty() &&
            std::ranges::binary_search(rising_words, layout.lanes[post.front().neuron] / word_lanes)) {
            found.emplace_back(weights, layout);
        }
    }
    return found;
}

} // namespace sspmap::emulator::loihi::tuned
