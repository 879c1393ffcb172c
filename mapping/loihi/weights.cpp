#include "mapping/loihi/weights.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "mapping/loihi/block_maker.hpp"
#include "mapping/loihi/target.hpp"

namespace sspmap::mapping::loihi {
namespace {

/// The root-mean-square error of a connection's weights, as a share of them, past which it is refused.
constexpr double worst_rounding = 1.0 / 3;

/// Rounding is judged over all the synapses from one node to another, because single coefficients are rightly
/// tiny in a kernel's tail. Host lines have no node, and are told apart by the input that they reach.
struct Connection {
    nef::OwnerId to = 0;
    bool from_host = false;
    std::uint32_t from = 0;

    auto operator<=>(const Connection&) const = default;
};

class Quantiser {
public:
    Quantiser(const nef::Network& network, const Senders& senders, int weight_bits)
        : network_(network), senders_(senders), weight_bits_(weight_bits),
          blocks_(network, weight_bits, weights_) {}

    Weights run() {
        for (nef::EnsembleId id = 0; id < network_.ensembles.size(); ++id) {
            target_ = &network_.ensembles[id];
            add_inputs();
            if (!network_.designs[target_->design].self_weights.empty()) {
                add_feed({.sender = static_cast<SenderId>(network_.lines.size() + id),
                          .block = blocks_.self_block(*target_)});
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
            const std::uint32_t block = blocks_.input_block(*target_, taps_);
            tally(first, blocks_.sums_of(block));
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

    const nef::Network& network_;
    const Senders& senders_;
    int weight_bits_;
    Weights weights_;
    BlockMaker blocks_;
    std::map<Connection, SquaredSums> connections_;
    std::map<int, nef::ChannelId> first_lines_; ///< by fraction bits

    const nef::Ensemble* target_ = nullptr;
    std::vector<Arrival> arrivals_;
    std::vector<Tap> taps_;
};

} // namespace

Weights quantise(const nef::Network& network, const Senders& senders, int weight_bits) {
    return Quantiser(network, senders, weight_bits).run();
}

} // namespace sspmap::mapping::loihi
