#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/loihi/tuned/fan.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Weights to consecutive sums, padded with zeros to whole aligned vectors.
struct Run {
    Lane target = 0;
    std::uint32_t first_weight = 0;
    std::uint32_t length = 0;
};

/// The neurons that one thread updates, and every fixed synapse into them.
struct Group {
    std::vector<std::uint32_t> words;
    Fan<Run> runs;
    Fan<Point> points;
};

class GroupBuilder {
public:
    /// The groups' runs keep their weights in `weights`, exponents applied. Equal runs share theirs.
    GroupBuilder(const backends::loihi::Image& image, const Layout& layout, std::uint32_t vector_lanes,
                 AlignedVector<std::int32_t>& weights);

    [[nodiscard]] Group build(std::span<const std::uint32_t> cores);

private:
    void add_run(Lane source, const backends::loihi::SynapseRun& run, int exponent, Lane target);

    const backends::loihi::Image& image_;
    const Layout& layout_;
    std::uint32_t vector_lanes_ = 0;
    AlignedVector<std::int32_t>& weights_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_weights_;
    FanBuilder<Run> runs_;
    FanBuilder<Point> points_;
};

} // namespace sspmap::emulator::loihi::tuned
