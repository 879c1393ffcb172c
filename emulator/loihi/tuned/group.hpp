#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/loihi/tuned/fan.hpp"
#include "emulator/loihi/tuned/pool.hpp"

namespace sspmap::emulator::loihi::tuned {

/// The host's lines spike so often that it pays to add up their runs beforehand. A table has a row of weights
/// for each pattern of spikes on up to four neighbouring sources, and two tables to the same sums are read
/// together.
struct Lookup {
    static constexpr std::uint32_t sources = 4;

    struct Table {
        std::uint32_t word = 0;
        std::uint32_t first_weight = 0;
        std::uint32_t shift = 0;
        std::uint32_t mask = 0; ///< 0 in a second table that is not needed
    };

    Lane target = 0;
    std::uint32_t length = 0;
    std::array<Table, 2> tables;
};

/// The neurons that one thread updates, and every fixed synapse into them.
struct Group {
    std::vector<std::uint32_t> words;
    std::vector<Lookup> lookups;
    Fan vectors;
    Fan points;
};

class GroupBuilder {
public:
    /// The groups keep their weights in `weights`, with exponents applied.
    GroupBuilder(const backends::loihi::Image& image, const Layout& layout, std::uint32_t vector_lanes,
                 AlignedVector<std::int32_t>& weights);

    [[nodiscard]] Group build(std::span<const std::uint32_t> cores);

private:
    /// One of the image's runs, among the lanes.
    struct Piece {
        std::uint32_t steps_back = 0;
        Lane target = 0;
        std::uint32_t length = 0;
        std::uint32_t first_mantissa = 0;
        std::uint32_t exponent = 0;
    };
    /// Weights to consecutive sums, padded with zeros to whole aligned vectors: a load that straddled two
    /// recent
    /// stores would stall.
    struct Run {
        Lane target = 0;
        std::uint32_t first_weight = 0;
        std::uint32_t length = 0;
    };
    struct HostRun {
        Lane source = 0;
        Run run;
    };

    void add_core(std::uint32_t index);
    void add_axon(Lane source, std::span<Piece> pieces);
    /// Adds pieces that share vectors as one run, so that a weight made of several synapses costs one
    /// addition.
    void add_joined(Lane source, std::span<const Piece> pieces, Lane end);
    void add_run(Lane source, std::uint32_t steps_back, const Run& run);
    std::vector<Lookup> take_lookups();
    void add_lookups(std::span<HostRun> runs, Lane end, std::vector<Lookup>& lookups);
    std::uint32_t table_for(std::span<const HostRun> runs, const Lookup& lookup);

    [[nodiscard]] Lane vector_start(Lane lane) const { return lane & ~(vector_lanes_ - 1); }
    [[nodiscard]] Lane vector_end(Lane end) const { return vector_start(end + vector_lanes_ - 1); }

    const backends::loihi::Image& image_;
    const Layout& layout_;
    std::uint32_t vector_lanes_ = 0;
    Pool weights_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_runs_;
    std::map<std::vector<std::uint32_t>, std::uint32_t> known_tables_;
    std::vector<std::int32_t> row_;
    std::vector<HostRun> host_runs_;
    FanBuilder vectors_;
    FanBuilder points_;
};

} // namespace sspmap::emulator::loihi::tuned
