#include "emulator/loihi/tuned/group.hpp"

#include "emulator/loihi/tuned/neurons.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;

/// Shorter runs are quicker one synapse at a time.
constexpr std::uint32_t shortest_vector_run = 3;

} // namespace

GroupBuilder::GroupBuilder(const Image& image, const Layout& layout, std::uint32_t vector_lanes,
                           AlignedVector<std::int32_t>& weights)
    : image_(image), layout_(layout), vector_lanes_(vector_lanes), weights_(weights), runs_(layout),
      points_(layout) {}

Group GroupBuilder::build(std::span<const std::uint32_t> cores) {
    Group group;
    for (const std::uint32_t index : cores) {
        const Core& core = image_.cores[index];
        const Lane first_lane = layout_.first_words[index] * word_lanes;
        for (auto word = layout_.first_words[index]; word < layout_.first_words[index + 1]; ++word) {
            group.words.push_back(word);
        }
        for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
            const Lane source = layout_.lanes[core.axon_sources[axon]];
            for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
                const SynapseRun& run = core.runs[at];
                if (!is_self_synapse(core, run, source - first_lane)) {
                    add_run(source, run, core.formats[run.format].exponent,
                            run.port * layout_.lane_count() + first_lane + run.first_neuron);
                }
            }
        }
    }
    group.runs = runs_.take();
    group.points = points_.take();
    return group;
}

void GroupBuilder::add_run(Lane source, const SynapseRun& run, int exponent, Lane target) {
    const auto weight = [&](std::size_t at) {
        return image_.mantissas[run.first_mantissa + at] * (1 << exponent);
    };
    if (run.length < shortest_vector_run) {
        for (std::uint32_t at = 0; at < run.length; ++at) {
            if (weight(at) != 0) {
                points_.add(source, run.delay_steps + 1, {target + at, weight(at)});
            }
        }
        return;
    }
    // A vector load that straddled two recent stores would stall, so runs start on a whole vector.
    const std::uint32_t lead = target % vector_lanes_;
    const std::uint32_t length = (lead + run.length + vector_lanes_ - 1) / vector_lanes_ * vector_lanes_;
    const std::uint64_t key = std::uint64_t{run.first_mantissa} << 32U | std::uint64_t{run.length} << 16U |
                              static_cast<std::uint64_t>(exponent) << 8U | lead;
    const auto [known, fresh] = known_weights_.try_emplace(key, weights_.size());
    if (fresh) {
        weights_.resize(weights_.size() + length);
        for (std::size_t at = 0; at < run.length; ++at) {
            weights_[known->second + lead + at] = weight(at);
        }
    }
    runs_.add(source, run.delay_steps + 1, {target - lead, known->second, length});
}

} // namespace sspmap::emulator::loihi::tuned
