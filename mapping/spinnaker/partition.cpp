#include "mapping/spinnaker/partition.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

namespace sspmap::mapping::spinnaker {
namespace {

/// Ensembles joined by lists shorter than this form a chain, such as one Fourier coefficient's operators.
constexpr std::size_t chain_list_taps = 16;
/// A chain with less work than this is seldom cut, so its channels are taken to stay on their core.
constexpr double short_chain_cycles = 20'000;
constexpr std::int64_t typical_search_steps = 4;
constexpr std::int64_t slots_in_typical_run = 4;

struct TooSlow {};

/// What a core already holds, as a level for each thing, with a way back.
class Levels {
public:
    explicit Levels(std::size_t things) : levels_(things) {}

    [[nodiscard]] int operator[](std::size_t thing) const { return levels_[thing]; }
    [[nodiscard]] std::size_t mark() const { return journal_.size(); }

    /// Returns by how much the level rose.
    int raise(std::size_t thing, int level) {
        const int rise = std::max(level - levels_[thing], 0);
        if (rise > 0) {
            journal_.emplace_back(thing, levels_[thing]);
            levels_[thing] = static_cast<std::uint8_t>(level);
        }
        return rise;
    }

    void undo(std::size_t mark) {
        for (; journal_.size() > mark; journal_.pop_back()) {
            levels_[journal_.back().first] = journal_.back().second;
        }
    }

private:
    std::vector<std::uint8_t> levels_;
    std::vector<std::pair<std::size_t, std::uint8_t>> journal_;
};

class Chains {
public:
    explicit Chains(std::size_t ensembles) : parents_(ensembles) {
        std::iota(parents_.begin(), parents_.end(), 0U);
    }

    /// The first ensemble of the chain.
    nef::EnsembleId head(nef::EnsembleId ensemble) {
        while (parents_[ensemble] != ensemble) {
            ensemble = parents_[ensemble] = parents_[parents_[ensemble]];
        }
        return ensemble;
    }

    void join(nef::EnsembleId one, nef::EnsembleId other) {
        const nef::EnsembleId first = head(one);
        const nef::EnsembleId second = head(other);
        parents_[std::max(first, second)] = std::min(first, second);
    }

private:
    std::vector<nef::EnsembleId> parents_;
};

/// What a slice needs for itself, whatever else is on its core.
void add_own_parts(const FixedNetwork& network, const FixedEnsemble& ensemble, std::uint32_t neurons,
                   Tally& counts) {
    const FixedDesign& design = network.designs[ensemble.design];
    counts.add_ensembles(1, neurons, design.inputs, design.outputs);
    for (const FixedRow& row : ensemble.rows) {
        ++counts[Part::Row];
        counts[Part::Term] += std::ssize(row.weights);
    }
    for (const FixedLearnedRow& row : ensemble.learned) {
        ++counts[Part::LearnedRow];
        counts[Part::LearnedTerm] += std::ssize(network.operand_lists[row.operands]);
    }
}

} // namespace

class Partitioner::Budget final : public CoreBudget {
public:
    Budget(const Partitioner& plan, const Allowance& allowance)
        : plan_(plan), network_(plan.network_), allowance_(allowance),
          first_list_(network_.channel_units.size()),
          first_design_(first_list_ + network_.operand_lists.size()),
          first_group_(first_design_ + network_.designs.size()),
          held_(first_group_ + network_.ensembles.size()) {}

    void clear() override {
        held_.undo(0);
        counts_ = {};
        counts_[Part::Tick] = 1;
    }

    bool fits(const Slice& slice) override {
        const std::size_t mark = held_.mark();
        const bool allowed = allows(counts_with(slice));
        held_.undo(mark);
        return allowed;
    }

    bool try_add(const Slice& slice) override {
        const std::size_t mark = held_.mark();
        const Tally counts = counts_with(slice);
        if (!allows(counts)) {
            held_.undo(mark);
            return false;
        }
        counts_ = counts;
        return true;
    }

    [[noreturn]] void refuse(const Slice& unit) override {
        const Tally counts = counts_with(unit);
        const std::int64_t bytes = counts.dot(plan_.target_.bytes_each);
        if (bytes <= allowance_.bytes) {
            throw TooSlow{};
        }
        const nef::Owner& owner = network_.owners[network_.ensembles[plan_.order_[unit.item]].owner];
        throw UserError(owner.where,
                        fmt::format("one neuron of \"{}\" sums {} values, which takes {} bytes, but a "
                                    "SpiNNaker core has {}",
                                    owner.name, counts[Part::Copy], bytes, allowance_.bytes),
                        "lower `dimensions`, or loosen `tolerance`");
    }

private:
    [[nodiscard]] bool allows(const Tally& counts) const {
        const Target& target = plan_.target_;
        return counts.dot(target.bytes_each) <= allowance_.bytes &&
               target.compute_cycles(counts) <= allowance_.compute_cycles &&
               target.exchange_cycles(counts) <= allowance_.exchange_cycles;
    }

    Tally counts_with(const Slice& slice) {
        const nef::EnsembleId id = plan_.order_[slice.item];
        const FixedEnsemble& ensemble = network_.ensembles[id];
        const FixedDesign& design = network_.designs[ensemble.design];
        const bool whole = slice.count == design.neurons;
        Tally counts = counts_;
        add_own_parts(network_, ensemble, slice.count, counts);
        counts[Part::Group] += whole ? held_.raise(first_group_ + plan_.groups_[id], 1) : 1;
        if (!whole || held_.raise(first_design_ + ensemble.design, 1) > 0) {
            counts[Part::Weight] += std::int64_t{slice.count} * (1 + design.inputs + design.outputs);
        }
        for (std::uint32_t output = 0; output < design.channels; ++output) {
            counts[Part::Probe] += plan_.probes_[ensemble.first_output + output];
            counts[Part::Sent] += plan_.travels_[ensemble.first_output + output] ? 1 : 0;
        }
        for_each_list(ensemble, [&](std::uint32_t list) {
            if (held_.raise(first_list_ + list, 1) > 0) {
                for (const Tap& tap : network_.operand_lists[list]) {
                    add_operand(tap, counts);
                }
            }
        });
        counts[Part::KeyRun] = counts[Part::Received] / slots_in_typical_run;
        counts[Part::Search] = counts[Part::Received];
        counts[Part::SearchStep] = counts[Part::Received] * typical_search_steps;
        return counts;
    }

    void add_operand(const Tap& tap, Tally& counts) {
        const bool known = held_[tap.channel] > 0;
        // One copy gathers the operand, and one more keeps each step of the channel's past.
        counts[Part::Copy] +=
            held_.raise(tap.channel, 1 + static_cast<int>(tap.delay_steps)) + (known ? 1 : 0);
        if (known) {
            return;
        }
        const std::size_t lines = network_.line_fraction_bits.size();
        if (tap.channel < lines) {
            ++counts[Part::Line];
        } else if (plan_.travels_[tap.channel]) {
            const double work = plan_.work_[plan_.sources_[tap.channel - lines]];
            ++counts[Part::Slot];
            counts[Part::Received] += std::llround(std::ceil(work / allowance_.compute_cycles));
        }
    }

    const Partitioner& plan_;
    const FixedNetwork& network_;
    Allowance allowance_;
    // Channels come first in held_, and then these.
    std::size_t first_list_;
    std::size_t first_design_;
    std::size_t first_group_;
    Levels held_;
    Tally counts_;
};

Partitioner::Partitioner(const FixedNetwork& network, const Target& target)
    : network_(network), target_(target), probes_(network.channel_units.size()),
      travels_(network.channel_units.size()) {
    std::map<std::pair<nef::DesignId, nef::OwnerId>, std::uint32_t> groups;
    for (nef::EnsembleId id = 0; id < network.ensembles.size(); ++id) {
        const FixedEnsemble& ensemble = network.ensembles[id];
        const FixedDesign& design = network.designs[ensemble.design];
        sources_.insert(sources_.end(), design.channels, id);
        groups_.push_back(groups.try_emplace({ensemble.design, ensemble.owner}, groups.size()).first->second);
        Tally counts;
        add_own_parts(network, ensemble, design.neurons, counts);
        work_.push_back(static_cast<double>(target.compute_cycles(counts)));
    }
    for (const nef::ChannelId channel : network.probes) {
        ++probes_.at(channel);
    }
    order_by_chain();
}

void Partitioner::order_by_chain() {
    const std::size_t lines = network_.line_fraction_bits.size();
    const auto for_each_link = [&](auto&& visit) {
        for (nef::EnsembleId reader = 0; reader < network_.ensembles.size(); ++reader) {
            for_each_list(network_.ensembles[reader], [&](std::uint32_t list) {
                const std::vector<Tap>& taps = network_.operand_lists[list];
                for (const Tap& tap : taps) {
                    if (tap.channel >= lines) {
                        visit(tap.channel, sources_[tap.channel - lines], reader, taps.size());
                    }
                }
            });
        }
    };
    Chains chains(network_.ensembles.size());
    for_each_link([&](nef::ChannelId, nef::EnsembleId source, nef::EnsembleId reader, std::size_t taps) {
        if (taps < chain_list_taps) {
            chains.join(source, reader);
        }
    });
    std::vector<double> chain_work(network_.ensembles.size());
    for (nef::EnsembleId id = 0; id < network_.ensembles.size(); ++id) {
        chain_work[chains.head(id)] += work_[id];
        order_.push_back(id);
    }
    for_each_link([&](nef::ChannelId channel, nef::EnsembleId source, nef::EnsembleId reader, std::size_t) {
        const nef::EnsembleId head = chains.head(source);
        if (head != chains.head(reader) || chain_work[head] > short_chain_cycles) {
            travels_[channel] = true;
        }
    });
    std::ranges::stable_sort(order_, {}, [&](nef::EnsembleId id) { return chains.head(id); });
    for (const nef::EnsembleId id : order_) {
        items_.push_back(
            {.units = network_.designs[network_.ensembles[id].design].neurons, .work = work_[id]});
    }
}

std::optional<std::size_t> Partitioner::cores_needed(const Allowance& allowance) const {
    Budget budget(*this, allowance);
    try {
        return mapping::cores_needed(items_, budget);
    } catch (const TooSlow&) {
        return std::nullopt;
    }
}

Packing Partitioner::partition(const Allowance& allowance) const {
    Budget budget(*this, allowance);
    Packing packing = pack(items_, budget);
    for (std::vector<Slice>& slices : packing) {
        for (Slice& slice : slices) {
            slice.item = order_[slice.item];
        }
        std::ranges::sort(slices, {}, [&](const Slice& slice) {
            const FixedEnsemble& ensemble = network_.ensembles[slice.item];
            return std::tuple(ensemble.design, slice.first, slice.count, ensemble.owner, slice.item);
        });
    }
    return packing;
}

} // namespace sspmap::mapping::spinnaker
