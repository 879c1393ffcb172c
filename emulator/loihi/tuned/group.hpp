#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/loihi/tuned/fan.hpp"
#include "emulator/loihi/tuned/pieces.hpp"
#include "emulator/loihi/tuned/pool.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Neurons that one thread takes through a batch step by step, and every fixed synapse into them.
struct Group {
    std::vector<std::uint32_t> words;
    Fan vectors;
    Fan points;
};

class GroupBuilder {
public:
    /// The groups keep their weights in `weights`, with exponents applied.
    GroupBuilder(const backends::loihi::Image& image, const Layout& layout, std::uint32_t vector_lanes,
                 AlignedVector<std::int32_t>& weights);

    [[nodiscard]] Group build(std::span<const std::uint32_t> rising_words);

private:
    void add_axon(std::span<Piece> pieces);
    /// Adds pieces that share vectors as one run, so that a weight made of several synapses costs one
    /// addition. Runs are padded with zeros to whole aligned vectors: a load that straddled two recent stores
    /// would stall.
    void add_joined(std::span<const Piece> pieces, Lane end);

    [[nodiscard]] Lane vector_start(Lane lane) const { return lane & ~(vector_lanes_ - 1); }
    [[nodiscard]] Lane vector_end(Lane end) const { return vector_start(end + vector_lanes_ - 1); }

    const backends::loihi::Image& image_;
    const Layout& layout_;
    std::uint32_t vector_lanes_ = 0;
    Pool weights_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_runs_;
    std::vector<std::int32_t> row_;
    FanBuilder vectors_;
    FanBuilder points_;
};

} // namespace sspmap::emulator::loihi::tuned
