#include "mapping/loihi/weights.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_map>

#include <fmt/core.h>

#include "mapping/loihi/target.hpp"

namespace sspmap::mapping::loihi {
namespace {

/// The root-mean-square error of a connection's weights, as a share of them, past which it is refused.
constexpr double worst_rounding = 1.0 / 3;
/// A smaller weight is a zero that floating point missed, such as the sine of pi.
constexpr double negligible_weight = 1e-9;

constexpr std::uint32_t no_block = std::numeric_limits<std::uint32_t>::max();

/// One term of an input. Equal decoders have equal addresses, whichever ensemble of a design they stand for.
struct Tap {
    const double* decoders = nullptr;
    double weight = 0;
    std::uint32_t input = 0;
    std::uint32_t sources = 0;

    bool operator==(const Tap&) const = default;
};

struct SquaredSums {
    double weights = 0;
    double errors = 0;
};

/// What a block was made from, and how well it rounded.
struct Recipe {
    nef::DesignId design = 0;
    std::uint32_t taps = 0;
    std::size_t first_tap = 0;
    SquaredSums sums;
};

/// Rounding is judged over all the synapses from one node to another, because single coefficients are rightly
/// tiny in a kernel's tail. Host lines have no node, and are told apart by the input that they reach.
struct Connection {
    nef::OwnerId to = 0;
    bool from_host = false;
    std::uint32_t from = 0;

    auto operator<=>(const Connection&) const = default;
};

std::uint64_t fingerprint(nef::DesignId design, std::span<const Tap> taps) {
    std::uint64_t hash = design;
    for (const Tap& tap : taps) {
        for (const std::uint64_t field :
             {std::uint64_t{std::bit_cast<std::uintptr_t>(tap.decoders)},
              std::bit_cast<std::uint64_t>(tap.weight), std::uint64_t{tap.input}}) {
            hash = (std::rotl(hash, 29) ^ field) * 0x9e3779b97f4a7c15U;
        }
    }
    return hash;
}

class Quantiser {
public:
    Quantiser(const nef::Network& network, const Senders& senders, int weight_bits)
        : network_(network), senders_(senders), weight_bits_(weight_bits),
          self_blocks_(network.designs.size(), no_block) {}

    Weights run() {
        for (nef::EnsembleId id = 0; id < network_.ensembles.size(); ++id) {
            target_ = &network_.ensembles[id];
            design_ = &network_.designs[target_->design];
            add_inputs();
            if (!design_->self_weights.empty()) {
                add_feed(
                    {.sender = static_cast<SenderId>(network_.lines.size() + id), .block = self_block()});
            }
            weights_.first_feeds.push_back(weights_.feeds.size());
        }
        for (const auto& [connection, sums] : connections_) {
            require_faithful(connection, sums);
        }
        return std::move(weights_);
    }

private:
    struct Arrival {
        SenderId sender = 0;
        std::uint32_t delay_steps = 0;
        nef::ChannelId channel = 0;
        Tap tap;
    };

    void add_inputs() {
        arrivals_.clear();
        for (std::uint32_t input = 0; input < target_->inputs.size(); ++input) {
            for (const nef::Term& term : target_->inputs[input]) {
                const std::span<const double> decoders = shared_decoders(term.channel);
                arrivals_.push_back(
                    {senders_.of_channel(term.channel),
                     term.delay_steps,
                     term.channel,
                     {decoders.data(), term.weight, input, static_cast<std::uint32_t>(decoders.size())}});
            }
        }
        // A full order, so that sums do not depend on how the terms were listed.
        std::ranges::sort(arrivals_, {}, [](const Arrival& arrival) {
            return std::tuple(arrival.sender, arrival.delay_steps, arrival.tap.input, arrival.channel,
                              std::bit_cast<std::uint64_t>(std::abs(arrival.tap.weight)),
                              std::signbit(arrival.tap.weight));
        });
        for (auto next = arrivals_.begin(); next != arrivals_.end();) {
            const Arrival& first = *next;
            taps_.clear();
            for (; next != arrivals_.end() && next->sender == first.sender &&
                   next->delay_steps == first.delay_steps;
                 ++next) {
                taps_.push_back(next->tap);
            }
            const std::uint32_t block = input_block();
            tally(first, recipes_[block].sums);
            add_feed({first.sender, block, first.delay_steps});
        }
    }

    /// All lines of one kind take the first one's decoders, so that they share blocks too.
    std::span<const double> shared_decoders(nef::ChannelId channel) {
        if (channel < network_.lines.size()) {
            channel = first_lines_.try_emplace(network_.lines[channel].fraction_bits, channel).first->second;
        }
        return senders_.decoders(channel);
    }

    void add_feed(const Feed& feed) {
        if (weights_.blocks[feed.block].runs > 0) {
            weights_.feeds.push_back(feed);
        }
    }

    void tally(const Arrival& arrival, const SquaredSums& sums) {
        const std::optional<nef::EnsembleId> from = senders_.ensemble(arrival.sender);
        SquaredSums& total =
            connections_[{target_->owner, !from, from ? network_.ensembles[*from].owner : arrival.tap.input}];
        total.weights += sums.weights;
        total.errors += sums.errors;
    }

    std::uint32_t input_block() {
        std::uint32_t& known =
            known_blocks_.try_emplace(fingerprint(target_->design, taps_), no_block).first->second;
        if (known != no_block && recipes_[known].design == target_->design &&
            std::ranges::equal(
                taps_, std::span(recipe_taps_).subspan(recipes_[known].first_tap, recipes_[known].taps))) {
            return known;
        }
        open_block();
        recipes_.back().taps = taps_.size();
        recipe_taps_.insert(recipe_taps_.end(), taps_.begin(), taps_.end());
        for (std::uint32_t source = 0; source < taps_.front().sources; ++source) {
            for (std::uint8_t port = 0; port < ports_of(*design_); ++port) {
                const double faintest_input = multiply_out(source, port);
                round_row(faintest_input);
                append_runs(whole_row_, {.source = source, .port = port}, weight_bits_, weights_.pool);
            }
        }
        known = close_block();
        return known;
    }

    /// Fills the real row. Returns the largest weight of the faintest input that whole numbers can carry.
    double multiply_out(std::uint32_t source, std::uint32_t port) {
        real_row_.assign(design_->neurons, 0);
        const std::size_t stride = ports_of(*design_) * design_->inputs;
        double faintest = largest_weight;
        for (auto tap = taps_.begin(); tap != taps_.end();) {
            const std::uint32_t input = tap->input;
            double drive = 0;
            for (; tap != taps_.end() && tap->input == input; ++tap) {
                drive += tap->weight * tap->decoders[source];
            }
            double strongest = 0;
            for (std::size_t neuron = 0; drive != 0 && neuron < real_row_.size(); ++neuron) {
                const double weight =
                    drive * design_->encoders[neuron * stride + port * design_->inputs + input];
                real_row_[neuron] += weight;
                strongest = std::max(strongest, std::abs(weight));
            }
            faintest = strongest >= 0.5 ? std::min(faintest, strongest) : faintest;
        }
        return faintest;
    }

    void round_row(double faintest_input) {
        double largest = 0;
        for (const double weight : real_row_) {
            require_in_range(weight);
            largest = std::max(largest, std::abs(weight));
        }
        std::int32_t step = rounding_step(largest, weight_bits_);
        // An input that would vanish beside a larger one is worth a second synapse.
        if (design_->wide_weights || round_to_step(faintest_input, step) == 0) {
            step = 1;
        }
        whole_row_.clear();
        SquaredSums& sums = recipes_.back().sums;
        for (const double weight : real_row_) {
            whole_row_.push_back(round_to_step(weight, step));
            if (std::abs(weight) > negligible_weight) {
                sums.weights += weight * weight;
                sums.errors += (weight - whole_row_.back()) * (weight - whole_row_.back());
            }
        }
    }

    std::uint32_t self_block() {
        std::uint32_t& block = self_blocks_[target_->design];
        if (block == no_block) {
            open_block();
            for (std::uint32_t neuron = 0; neuron < design_->neurons; ++neuron) {
                require_in_range(design_->self_weights[neuron]);
                std::int32_t weight = round_to_step(design_->self_weights[neuron], 1);
                append_runs({&weight, 1}, {.source = neuron, .first_neuron = neuron}, weight_bits_,
                            weights_.pool);
            }
            block = close_block();
        }
        return block;
    }

    void open_block() {
        weights_.blocks.push_back({.first_run = static_cast<std::uint32_t>(weights_.pool.runs.size())});
        recipes_.push_back({.design = target_->design, .first_tap = recipe_taps_.size()});
    }

    std::uint32_t close_block() {
        if (weights_.pool.mantissas.size() > std::numeric_limits<std::int32_t>::max()) {
            refuse(owner(), "takes the model past the limit of 2^31 distinct weights",
                   "use fewer dimensions, points or neurons");
        }
        Block& block = weights_.blocks.back();
        const std::span<Run> runs = std::span(weights_.pool.runs).subspan(block.first_run);
        if (!std::ranges::is_sorted(runs, {}, &Run::first_neuron)) {
            std::ranges::stable_sort(runs, {}, &Run::first_neuron);
        }
        block.runs = runs.size();
        for (const Run& run : runs) {
            block.longest_run = std::max<std::uint32_t>(block.longest_run, run.length);
            block.synapses += run.length;
        }
        return weights_.blocks.size() - 1;
    }

    void require_in_range(double weight) const {
        if (!(std::abs(weight) <= largest_weight)) {
            refuse(owner(),
                   fmt::format("needs a weight of {:.6g}, and the limit is {:.0f}", weight, largest_weight),
                   "bring the sizes of its operands and weights closer together");
        }
    }

    void require_faithful(const Connection& connection, const SquaredSums& sums) const {
        if (sums.errors <= worst_rounding * worst_rounding * sums.weights) {
            return;
        }
        const std::string from = connection.from_host
                                     ? "the host"
                                     : fmt::format("\"{}\"", network_.owners.at(connection.from).name);
        const std::string fate =
            sums.errors >= sums.weights
                ? "would all round to zero"
                : fmt::format("would be {:.0f}% off after rounding, and the limit is {:.0f}%",
                              100 * std::sqrt(sums.errors / sums.weights), 100 * worst_rounding);
        refuse(
            network_.owners.at(connection.to), fmt::format("has weights from {} that {}", from, fate),
            fmt::format(
                "{}bring the sizes of its operands and weights closer together, or leave out the faint one",
                weight_bits_ < most_weight_bits ? "raise --weight-bits, " : ""));
    }

    [[nodiscard]] const nef::Owner& owner() const { return network_.owners.at(target_->owner); }

    const nef::Network& network_;
    const Senders& senders_;
    int weight_bits_;
    Weights weights_;
    std::map<Connection, SquaredSums> connections_;

    std::vector<Recipe> recipes_; ///< [block]
    std::vector<Tap> recipe_taps_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_blocks_; ///< by fingerprint
    std::vector<std::uint32_t> self_blocks_;                        ///< [design]
    std::map<int, nef::ChannelId> first_lines_;                     ///< by fraction bits

    const nef::Ensemble* target_ = nullptr;
    const nef::Design* design_ = nullptr;
    std::vector<Arrival> arrivals_;
    std::vector<Tap> taps_;
    std::vector<double> real_row_;
    std::vector<std::int32_t> whole_row_;
};

} // namespace

Weights quantise(const nef::Network& network, const Senders& senders, int weight_bits) {
    return Quantiser(network, senders, weight_bits).run();
}

} // namespace sspmap::mapping::loihi
