#include "emulator/loihi/tuned/group.hpp"

#include <algorithm>
#include <tuple>

#include "emulator/loihi/graded_arithmetic.hpp"
#include "emulator/loihi/tuned/neurons.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;

/// On longer runs a table saves little, and takes much memory.
constexpr std::uint32_t longest_table_run = 256;

} // namespace

GroupBuilder::GroupBuilder(const Image& image, const Layout& layout, std::uint32_t vector_lanes,
                           AlignedVector<std::int32_t>& weights)
    : image_(image), layout_(layout), vector_lanes_(vector_lanes), weights_(weights), vectors_(layout),
      points_(layout) {}

Group GroupBuilder::build(std::span<const std::uint32_t> cores) {
    std::vector<std::uint32_t> words;
    for (const std::uint32_t core : cores) {
        for (auto word = layout_.first_words[core]; word < layout_.first_words[core + 1]; ++word) {
            words.push_back(word);
        }
        add_core(core);
    }
    return {std::move(words), take_lookups(), vectors_.take(), points_.take()};
}

void GroupBuilder::add_core(std::uint32_t index) {
    const Core& core = image_.cores[index];
    const Lane first_lane = layout_.first_words[index] * word_lanes;
    std::vector<Piece> pieces;
    for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
        const Lane source = layout_.lanes[core.axon_sources[axon]];
        pieces.clear();
        for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
            const SynapseRun& run = core.runs[at];
            if (run.length > 0 && !is_self_synapse(core, run, source - first_lane)) {
                const Lane target = run.port * layout_.lane_count() + first_lane + run.first_neuron;
                pieces.push_back({run.delay_steps + 1U, target, run.length, run.first_mantissa,
                                  static_cast<std::uint32_t>(core.formats[run.format].exponent)});
            }
        }
        add_axon(source, pieces);
    }
}

void GroupBuilder::add_axon(Lane source, std::span<Piece> pieces) {
    if (pieces.size() > 1) {
        std::ranges::sort(pieces, {},
                          [](const Piece& piece) { return std::pair(piece.steps_back, piece.target); });
    }
    for (auto first = pieces.begin(), next = first; first != pieces.end(); first = next) {
        Lane end = first->target + first->length;
        for (++next;
             next != pieces.end() && next->steps_back == first->steps_back && next->target < vector_end(end);
             ++next) {
            end = std::max(end, next->target + next->length);
        }
        add_joined(source, {first, next}, end);
    }
}

void GroupBuilder::add_joined(Lane source, std::span<const Piece> pieces, Lane end) {
    const Piece& first = pieces.front();
    const Lane start = vector_start(first.target);
    const std::uint32_t length = vector_end(end) - start;
    const auto add_up = [&] {
        row_.assign(length, 0);
        for (const Piece& piece : pieces) {
            for (std::uint32_t at = 0; at < piece.length; ++at) {
                std::int32_t& weight = row_[piece.target - start + at];
                weight = wrap32(
                    weight + (std::int64_t{image_.mantissas[piece.first_mantissa + at]} << piece.exponent));
            }
        }
    };
    if (pieces.size() == 1 && first.length == 1) {
        const std::uint32_t weight = image_.mantissas[first.first_mantissa] * (1 << first.exponent);
        points_.add(source, first.steps_back, {first.target, weight});
    } else if (pieces.size() == 1) {
        const std::uint64_t key = std::uint64_t{first.first_mantissa} << 32U | first.length << 16U |
                                  first.exponent << 8U | (first.target - start);
        const auto [known, fresh] = known_runs_.try_emplace(key);
        if (fresh) {
            add_up();
            known->second = weights_.place_of(row_);
        }
        add_run(source, first.steps_back, {start, known->second, length});
    } else {
        add_up();
        add_run(source, first.steps_back, {start, weights_.place_of(row_), length});
    }
}

void GroupBuilder::add_run(Lane source, std::uint32_t steps_back, const Run& run) {
    const std::uint32_t word = source / word_lanes;
    if (word < layout_.host_words() && !layout_.words[word].graded() && steps_back == 1 &&
        run.length <= longest_table_run) {
        host_runs_.push_back({source, run});
        return;
    }
    for (std::uint32_t at = 0; at < run.length; at += vector_lanes_) {
        vectors_.add(source, steps_back, {run.target + at, run.first_weight + at});
    }
}

std::vector<Lookup> GroupBuilder::take_lookups() {
    std::ranges::stable_sort(host_runs_, {},
                             [](const HostRun& each) { return std::pair(each.run.target, each.run.length); });
    std::vector<Lookup> lookups;
    for (auto first = host_runs_.begin(), next = first; first != host_runs_.end(); first = next) {
        // Runs share their tables' sums if they cover most of them, as those into one ensemble do.
        const Lane start = first->run.target;
        Lane end = start + first->run.length;
        for (++next; next != host_runs_.end() && next->run.target < end; ++next) {
            const Lane own_end = next->run.target + next->run.length;
            if (2 * (std::min(end, own_end) - next->run.target) <= std::max(end, own_end) - start) {
                break;
            }
            end = std::max(end, own_end);
        }
        add_lookups({first, next}, end, lookups);
    }
    host_runs_.clear();
    return lookups;
}

void GroupBuilder::add_lookups(std::span<HostRun> runs, Lane end, std::vector<Lookup>& lookups) {
    const Lookup blank{runs.front().run.target, end - runs.front().run.target};
    std::ranges::sort(runs, {}, &HostRun::source);
    bool half_full = false;
    for (auto first = runs.begin(), next = first; first != runs.end(); first = next) {
        const std::uint32_t word = first->source / word_lanes;
        const Lane end_source = std::min(first->source + Lookup::sources, (word + 1) * word_lanes);
        next =
            std::find_if(first, runs.end(), [&](const HostRun& each) { return each.source >= end_source; });
        const std::uint32_t mask = (2U << (std::prev(next)->source - first->source)) - 1;
        const Lookup::Table table{word, table_for({first, next}, blank), first->source % word_lanes, mask};
        if (half_full) {
            lookups.back().tables[1] = table;
        } else {
            // With mask 0, the second table stays on its first row, which is all zeros.
            lookups.push_back({blank.target, blank.length, {table, {word, table.first_weight}}});
        }
        half_full = !half_full;
    }
}

std::uint32_t GroupBuilder::table_for(std::span<const HostRun> runs, const Lookup& lookup) {
    const Lane first_source = runs.front().source;
    std::vector<std::uint32_t> key{lookup.length};
    key.reserve(1 + 4 * runs.size());
    for (const auto& [source, run] : runs) {
        key.insert(key.end(),
                   {source - first_source, run.target - lookup.target, run.first_weight, run.length});
    }
    const auto [known, fresh] = known_tables_.try_emplace(std::move(key));
    if (!fresh) {
        return known->second;
    }
    const std::uint32_t patterns = 2U << (runs.back().source - first_source);
    row_.assign(std::size_t{patterns} * lookup.length, 0);
    for (std::uint32_t pattern = 0; pattern < patterns; ++pattern) {
        for (const auto& [source, run] : runs) {
            const bool spiked = (pattern >> (source - first_source) & 1U) != 0;
            for (std::uint32_t at = 0; spiked && at < run.length; ++at) {
                std::int32_t& sum = row_[pattern * lookup.length + run.target - lookup.target + at];
                sum = wrap32(std::int64_t{sum} + weights_[run.first_weight + at]);
            }
        }
    }
    return known->second = weights_.place_of(row_);
}

} // namespace sspmap::emulator::loihi::tuned
