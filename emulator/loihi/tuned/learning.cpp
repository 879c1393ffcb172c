#include "emulator/loihi/tuned/learning.hpp"

#include <algorithm>

#include "emulator/loihi/graded_arithmetic.hpp"

namespace sspmap::emulator::loihi::tuned {

using backends::loihi::LearnedBlock;

Learning::Learning(std::span<LearnedWeights> blocks, const Layout& layout,
                   std::span<const std::uint32_t> rising_words)
    : layout_(&layout) {
    for (LearnedWeights& weights : blocks) {
        Pupils pupils{&weights};
        for (std::uint32_t post = 0; post < weights.block().post.size(); ++post) {
            if (std::ranges::binary_search(rising_words,
                                           layout.lanes[weights.block().post[post].neuron] / word_lanes)) {
                pupils.posts.push_back(post);
            }
        }
        if (!pupils.posts.empty()) {
            pupils_.push_back(std::move(pupils));
        }
    }
}

void Learning::step(const History& history, std::uint32_t slot, std::int32_t* inputs) {
    const std::vector<Lane>& lanes = layout_->lanes;
    const auto taught = [&, before = slot - 1](SourceId teacher) {
        return teacher != backends::loihi::no_source && history.sent(lanes[teacher], before) ? 1 : 0;
    };
    for (const Pupils& pupils : pupils_) {
        const LearnedBlock& block = pupils.weights->block();
        fired_.clear();
        for (std::uint32_t pre = 0; pre < block.pre.size(); ++pre) {
            if (history.sent(lanes[block.pre[pre]], slot)) {
                fired_.push_back(pre);
            }
        }
        if (fired_.empty()) {
            continue;
        }
        for (const std::uint32_t index : pupils.posts) {
            const LearnedBlock::Post& post = block.post[index];
            std::int32_t& sum = inputs[lanes[post.neuron]];
            sum = wrap32(
                sum + pupils.weights->deliver_and_learn(index, fired_, taught(post.up) - taught(post.down)));
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned
