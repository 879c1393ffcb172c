#include "emulator/loihi/tuned/group.hpp"

#include <algorithm>
#include <tuple>

#include "emulator/loihi/graded_arithmetic.hpp"
#include "emulator/loihi/tuned/neurons.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;

/// Shorter runs are quicker one synapse at a time.
constexpr std::uint32_t shortest_vector_run = 3;
/// On longer runs a table saves little, and takes much memory.
constexpr std::uint32_t longest_table_run = 256;

} // namespace

GroupBuilder::GroupBuilder(const Image& image, const Layout& layout, std::uint32_t vector_lanes,
                           AlignedVector<std::int32_t>& weights)
    : image_(image), layout_(layout), vector_lanes_(vector_lanes), weights_(weights), runs_(layout),
      points_(layout) {}

Group GroupBuilder::build(std::span<const std::uint32_t> cores) {
    std::vector<std::uint32_t> words;
    for (const std::uint32_t core : cores) {
        for (auto word = layout_.first_words[core]; word < layout_.first_words[core + 1]; ++word) {
            words.push_back(word);
        }
        add_core(core);
    }
    return {std::move(words), take_lookups(), runs_.take(), points_.take()};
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
    if (pieces.size() == 1 && first.length < shortest_vector_run) {
        for (std::uint32_t at = 0; at < first.length; ++at) {
            points_.add(
                source, first.steps_back,
                {first.target + at, image_.mantissas[first.first_mantissa + at] * (1 << first.exponent)});
        }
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
        if (length - std::ranges::count(row_, 0) >= shortest_vector_run) {
            add_run(source, first.steps_back, {start, weights_.place_of(row_), length});
            return;
        }
        for (std::uint32_t at = 0; at < length; ++at) {
            if (row_[at] != 0) {
                points_.add(source, first.steps_back, {start + at, row_[at]});
            }
        }
    }
}

void GroupBuilder::add_run(Lane source, std::uint32_t steps_back, const Run& run) {
    const std::uint32_t word = source / word_lanes;
    if (word < layout_.host_words() && !layout_.words[word].graded() && steps_back == 1 &&
        run.length <= longest_table_run) {
        host_runs_.push_back({source, run});
    } else {
        runs_.add(source, steps_back, run);
    }
}

std::vector<Lookup> GroupBuilder::take_lookups() {
    const auto set_of = [](const HostRun& each) { return each.source / Lookup::sources; };
    std::ranges::stable_sort(host_runs_, {},
                             [&](const HostRun& each) { return std::pair(set_of(each), each.run.target); });
    std::vector<Lookup> singles;
    for (auto first = host_runs_.begin(), next = first; first != host_runs_.end(); first = next) {
        Lane end = first->run.target + first->run.length;
        for (++next; next != host_runs_.end() && set_of(*next) == set_of(*first) && next->run.target < end;
             ++next) {
            end = std::max(end, next->run.target + next->run.length);
        }
        const Lookup::Table table{first->source / word_lanes, table_for({first, next}, end),
                                  set_of(*first) * Lookup::sources % word_lanes, Lookup::patterns - 1};
        // The first row of any table is all zeros.
        singles.push_back(
            {first->run.target, end - first->run.target, {table, {table.word, table.first_weight}}});
    }
    host_runs_.clear();
    const auto sums_of = [](const Lookup& lookup) { return std::pair(lookup.target, lookup.length); };
    std::ranges::stable_sort(singles, {}, sums_of);
    std::vector<Lookup> pairs;
    for (const Lookup& single : singles) {
        if (!pairs.empty() && pairs.back().tables[1].mask == 0 && sums_of(pairs.back()) == sums_of(single)) {
            pairs.back().tables[1] = single.tables[0];
        } else {
            pairs.push_back(single);
        }
    }
    return pairs;
}

std::uint32_t GroupBuilder::table_for(std::span<const HostRun> runs, Lane end) {
    const Lane start = runs.front().run.target;
    std::vector<std::uint32_t> key;
    key.reserve(4 * runs.size());
    for (const auto& [source, run] : runs) {
        key.insert(key.end(), {source % Lookup::sources, run.target - start, run.first_weight, run.length});
    }
    const auto [known, fresh] = known_tables_.try_emplace(std::move(key));
    if (!fresh) {
        return known->second;
    }
    row_.assign(Lookup::patterns * (end - start), 0);
    for (std::uint32_t pattern = 0; pattern < Lookup::patterns; ++pattern) {
        for (const auto& [source, run] : runs) {
            const bool spiked = (pattern >> (source % Lookup::sources) & 1U) != 0;
            for (std::uint32_t at = 0; spiked && at < run.length; ++at) {
                std::int32_t& sum = row_[pattern * (end - start) + run.target - start + at];
                sum = wrap32(std::int64_t{sum} + weights_[run.first_weight + at]);
            }
        }
    }
    return known->second = weights_.place_of(row_);
}

} // namespace sspmap::emulator::loihi::tuned
