#include "backends/spinnaker/core_builder.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

namespace sspmap::backends::spinnaker {
namespace {

using kernel::Header;
using mapping::Slice;
using namespace mapping::spinnaker;

constexpr std::uint32_t word = sizeof(std::uint32_t);
constexpr std::uint32_t segment_words = sizeof(kernel::Segment) / word;

/// A word of one of the sections, before their offsets are known.
struct Place {
    kernel::Section<std::uint32_t> Header::* section = nullptr;
    std::uint32_t index = 0;
};

/// Builds every table with indices in place of addresses, and then lays them out.
class CoreBuilder {
public:
    CoreBuilder(const FixedNetwork& network, const MappedCore& mapped)
        : network_(network), mapped_(mapped), core_{.chip = mapped.chip, .number = mapped.number} {}

    std::optional<Core> build(const ProbeIndex& probes) {
        add_arrivals();
        for (const Slice& slice : mapped_.slices) {
            add_slice(slice, probes);
        }
        add_copies();
        count_sections();
        if (kernel::lay_out(counts_) > kernel::most_image_bytes) {
            return std::nullopt;
        }
        core_.memory = Memory(counts_);
        fill_memory();
        return std::move(core_);
    }

private:
    void add_arrivals() {
        for (const Packet& packet : mapped_.received) {
            const auto [entry, added] =
                values_.try_emplace(packet.channel, Place{&Header::received, counts_.inbox.count});
            counts_.inbox.count += added ? 1 : 0;
            const std::uint32_t address = entry->second.index * sizeof(kernel::Slot) - word * packet.key;
            if (key_runs_.empty() || key_runs_.back().address != address) {
                key_runs_.push_back({packet.key, address});
            }
        }
        counts_.schedule.expected_packets = mapped_.received.size();
        // The first tick waits for nothing.
        counts_.progress.arrivals[0] = counts_.schedule.expected_packets;
    }

    void add_slice(const Slice& slice, const ProbeIndex& probes) {
        const FixedEnsemble& ensemble = network_.ensembles[slice.item];
        const FixedDesign& design = network_.designs[ensemble.design];
        add_to_group(slice, ensemble, design);
        add_rows(ensemble);
        first_outputs_.push_back(counts_.outputs.count);
        for (std::uint32_t output = 0; output < design.channels; ++output) {
            const nef::ChannelId channel = ensemble.first_output + output;
            const Place place{&Header::outputs, counts_.outputs.count + output};
            // A channel that also comes in packets is the sum of several slices, and keeps its slot.
            values_.try_emplace(channel, place);
            for (const auto& probe :
                 std::ranges::equal_range(probes, channel, {}, &ProbeIndex::value_type::first)) {
                core_.probes.push_back(probe.second);
                probe_sources_.push_back(place);
            }
        }
        counts_.states.count += design.inputs;
        counts_.voltages.count += slice.count;
        counts_.outputs.count += design.outputs;
    }

    void add_to_group(const Slice& slice, const FixedEnsemble& ensemble, const FixedDesign& design) {
        const auto [stored, added] =
            first_weights_.try_emplace({ensemble.design, slice.first, slice.count}, weights_.size());
        for (std::size_t row = 0; added && row < design.weights.size(); row += design.neurons) {
            const auto first = design.weights.begin() + static_cast<std::ptrdiff_t>(row + slice.first);
            weights_.insert(weights_.end(), first, first + slice.count);
        }
        if (groups_.empty() || groups_.back().weights != stored->second ||
            groups_.back().owner != ensemble.owner) {
            groups_.push_back({.constants = design.constants,
                               .neurons = slice.count,
                               .inputs = design.inputs,
                               .outputs = design.outputs,
                               .weights = stored->second,
                               .owner = ensemble.owner});
        }
        ++groups_.back().ensembles;
    }

    std::uint16_t first_operand(std::uint32_t list) {
        const auto [entry, added] = first_operands_.try_emplace(list, operands_.size());
        if (added) {
            std::ranges::copy(network_.operand_lists[list], std::back_inserter(operands_));
        }
        return static_cast<std::uint16_t>(entry->second);
    }

    kernel::Row row_for(const auto& row) {
        return {.scale = static_cast<std::uint64_t>(row.scale),
                .operands = first_operand(row.operands),
                .terms = static_cast<std::uint16_t>(network_.operand_lists[row.operands].size()),
                .state = static_cast<std::uint16_t>(counts_.states.count + row.input)};
    }

    void add_rows(const FixedEnsemble& ensemble) {
        for (const FixedRow& row : ensemble.rows) {
            rows_.push_back(row_for(row));
            row_weights_.insert(row_weights_.end(), row.weights.begin(), row.weights.end());
        }
        for (const FixedLearnedRow& row : ensemble.learned) {
            learned_rows_.push_back(row_for(row));
            teachers_.push_back(row.teacher ? std::optional(first_operand(*row.teacher)) : std::nullopt);
            counts_.learned_weights.count += learned_rows_.back().terms;
            core_.learned_rows.push_back({row.connection, row.row});
        }
    }

    Place latest_value(nef::ChannelId channel) {
        if (channel < network_.line_fraction_bits.size() && !values_.contains(channel)) {
            values_[channel] = {&Header::stimulus,
                                segment_words + static_cast<std::uint32_t>(core_.lines.size())};
            core_.lines.push_back(channel);
        }
        return values_.at(channel);
    }

    /// The operands are copied first. Then each channel's past moves along by one, oldest first.
    void add_copies() {
        std::map<nef::ChannelId, std::uint32_t> depths;
        for (const Tap& tap : operands_) {
            depths[tap.channel] = std::max(depths[tap.channel], tap.delay_steps);
        }
        std::unordered_map<nef::ChannelId, std::uint32_t> history_ends;
        const auto value_of = [&](const Tap& tap) {
            return tap.delay_steps == 0 ? latest_value(tap.channel)
                                        : Place{&Header::copies, history_ends[tap.channel] - tap.delay_steps};
        };
        copy_sources_.resize(operands_.size());
        for (const auto& [channel, depth] : depths) {
            history_ends[channel] = copy_sources_.size() + depth;
            for (std::uint32_t delay = depth; delay > 0; --delay) {
                copy_sources_.push_back(value_of({channel, delay - 1}));
            }
        }
        std::ranges::transform(operands_, copy_sources_.begin(), value_of);
    }

    void count_sections() {
        counts_.received.count = counts_.inbox.count;
        counts_.stimulus.count = segment_words + core_.lines.size();
        counts_.copies.count = counts_.copy_sources.count = copy_sources_.size();
        counts_.inputs.count = counts_.states.count;
        counts_.silences.count = counts_.voltages.count;
        counts_.recorded.count = counts_.probe_sources.count = probe_sources_.size();
        counts_.key_runs.count = key_runs_.size();
        counts_.rows.count = rows_.size();
        counts_.row_weights.count = row_weights_.size();
        counts_.learned_rows.count = learned_rows_.size();
        counts_.groups.count = groups_.size();
        counts_.weights.count = weights_.size();
        counts_.sends.count = mapped_.sent.size();
    }

    [[nodiscard]] std::uint16_t address(const Place& place) const {
        return static_cast<std::uint16_t>((counts_.*place.section).offset + word * place.index);
    }

    [[nodiscard]] kernel::Row placed(kernel::Row row) const {
        row.operands = address({&Header::copies, row.operands});
        row.state = static_cast<std::uint16_t>(counts_.states.offset + sizeof(std::uint64_t) * row.state);
        return row;
    }

    template <typename T>
    void fill(kernel::Section<T> Header::* section, const auto& items, auto&& convert) {
        std::ranges::transform(items, core_.memory[section].begin(), convert);
    }

    void fill_memory() {
        const auto to_address = [&](const Place& place) { return address(place); };
        fill(&Header::copy_sources, copy_sources_, to_address);
        fill(&Header::probe_sources, probe_sources_, to_address);
        fill(&Header::row_weights, row_weights_, std::identity{});
        fill(&Header::weights, weights_, std::identity{});
        fill(&Header::rows, rows_, [&](const kernel::Row& row) { return placed(row); });
        for (std::size_t index = 0; index < learned_rows_.size(); ++index) {
            kernel::Row& row = core_.memory[&Header::learned_rows][index] = placed(learned_rows_[index]);
            // With no teacher, it reads the zero that pads the section.
            row.teacher = address({&Header::copies, teachers_[index].value_or(counts_.copies.count)});
        }
        fill(&Header::key_runs, key_runs_, [&](const kernel::KeyRun& run) {
            return kernel::KeyRun{run.first_key, run.address + counts_.inbox.offset};
        });
        fill(&Header::groups, groups_, [&](kernel::Group group) {
            group.weights = counts_.weights.offset + sizeof(std::int16_t) * group.weights;
            return group;
        });
        fill(&Header::sends, mapped_.sent, [&](const Packet& packet) {
            const nef::ChannelId first = network_.ensembles[mapped_.slices[packet.slice].item].first_output;
            return kernel::Send{packet.key, address({&Header::outputs,
                                                     first_outputs_[packet.slice] + packet.channel - first})};
        });
        interleave(core_.memory[&Header::sends]);
    }

    /// Packets for one place have neighbouring keys. Sent in that order they would come in a burst, so
    /// each is put a golden-ratio stride from the one before.
    static void interleave(std::span<kernel::Send> sends) {
        std::ranges::sort(sends, {},
                          [](const kernel::Send& send) { return send.key / key_step * 0x9E3779B9U; });
    }

    const FixedNetwork& network_;
    const MappedCore& mapped_;
    Core core_;
    Header counts_{};

    std::unordered_map<nef::ChannelId, Place> values_;              ///< what each carried last tick
    std::unordered_map<std::uint32_t, std::size_t> first_operands_; ///< of each operand list
    std::map<std::tuple<nef::DesignId, std::uint32_t, std::uint32_t>, std::uint32_t> first_weights_;
    std::vector<std::uint32_t> first_outputs_; ///< of each slice
    std::vector<Tap> operands_;
    std::vector<std::optional<std::uint16_t>> teachers_; ///< the operand of each learned row

    std::vector<kernel::KeyRun> key_runs_;
    std::vector<Place> copy_sources_;
    std::vector<kernel::Row> rows_;
    std::vector<std::int16_t> row_weights_;
    std::vector<kernel::Row> learned_rows_;
    std::vector<kernel::Group> groups_;
    std::vector<std::int16_t> weights_;
    std::vector<Place> probe_sources_;
};

} // namespace

ProbeIndex index_probes(const FixedNetwork& network) {
    ProbeIndex index;
    for (std::uint32_t probe = 0; probe < network.probes.size(); ++probe) {
        index.emplace_back(network.probes[probe], probe);
    }
    std::ranges::sort(index);
    return index;
}

std::optional<Core> build_core(const FixedNetwork& network, const ProbeIndex& probes,
                               const MappedCore& mapped) {
    return CoreBuilder(network, mapped).build(probes);
}

} // namespace sspmap::backends::spinnaker
