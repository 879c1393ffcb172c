#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "nef/network.hpp"

namespace sspmap::mapping::loihi {

/// One thing that spikes, numbered before packing: the host's sources, then neurons ensemble by ensemble.
using Source = std::uint32_t;

/// A host line or an ensemble. Lines come first.
using SenderId = std::uint32_t;

/// Which sources stand behind each channel. A line is treated as an ensemble with one output.
class Senders {
public:
    explicit Senders(const nef::Network& network);

    [[nodiscard]] SenderId of_channel(nef::ChannelId channel) const { return channel_senders_.at(channel); }
    [[nodiscard]] std::optional<nef::EnsembleId> ensemble(SenderId sender) const {
        return sender < lines_ ? std::nullopt : std::optional(sender - lines_);
    }
    [[nodiscard]] Source first_source(SenderId sender) const { return first_sources_[sender]; }
    [[nodiscard]] Source first_neuron(nef::EnsembleId ensemble) const {
        return first_sources_[lines_ + ensemble];
    }
    [[nodiscard]] Source host_sources() const { return first_sources_[lines_]; }
    [[nodiscard]] Source sources() const { return first_sources_.back(); }

    /// What a spike, or a payload of 1, from each of the sender's sources adds to the channel.
    [[nodiscard]] std::span<const double> decoders(nef::ChannelId channel) const;
    /// A guess at the messages that each of the sender's sources sends in a step.
    [[nodiscard]] double activity(SenderId sender) const;

private:
    const nef::Network& network_;
    std::uint32_t lines_;
    std::vector<SenderId> channel_senders_;
    std::vector<Source> first_sources_; ///< [sender], and the total
    std::vector<double> host_decoders_; ///< [source]
};

/// The inputs of each neuron: two for a product, and otherwise one.
[[nodiscard]] inline std::uint32_t ports_of(const nef::Design& design) {
    return std::holds_alternative<nef::GradedProduct>(design.model) ? 2 : 1;
}

/// Throws a UserError at the node, whose name starts the message.
[[noreturn]] void refuse(const nef::Owner& node, const std::string& problem, const std::string& hint);

} // namespace sspmap::mapping::loihi
