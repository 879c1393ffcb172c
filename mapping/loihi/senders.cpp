#include "mapping/loihi/senders.hpp"

#include <cmath>

#include <fmt/core.h>

#include "frontend/support/limits.hpp"

namespace sspmap::mapping::loihi {

Senders::Senders(const nef::Network& network) : network_(network), lines_(network.lines.size()) {
    for (const nef::Line& line : network.lines) {
        channel_senders_.push_back(first_sources_.size());
        first_sources_.push_back(host_decoders_.size());
        host_decoders_.push_back(std::ldexp(1.0, -line.fraction_bits));
        if (line.fraction_bits == 0) {
            host_decoders_.push_back(-1);
        }
    }
    std::int64_t neurons = 0;
    for (const nef::Ensemble& ensemble : network.ensembles) {
        const nef::Design& design = network.designs.at(ensemble.design);
        channel_senders_.insert(channel_senders_.end(), design.outputs, first_sources_.size());
        first_sources_.push_back(host_decoders_.size() + neurons);
        neurons += static_cast<std::int64_t>(design.neurons);
        if (neurons > limits::neurons) {
            refuse(network.owners.at(ensemble.owner),
                   fmt::format("takes the model past the limit of {} neurons", limits::neurons),
                   "use fewer dimensions, or a looser tolerance");
        }
    }
    first_sources_.push_back(host_decoders_.size() + neurons);
}

std::span<const double> Senders::decoders(nef::ChannelId channel) const {
    const SenderId sender = of_channel(channel);
    const std::size_t count = first_sources_[sender + 1] - first_sources_[sender];
    if (sender < lines_) {
        return std::span(host_decoders_).subspan(first_sources_[sender], count);
    }
    const nef::Ensemble& ensemble = network_.ensembles[sender - lines_];
    return std::span(network_.designs[ensemble.design].decoders)
        .subspan((channel - ensemble.first_output) * count, count);
}

double Senders::activity(SenderId sender) const {
    constexpr double spiking = 0.2;
    constexpr double graded = 1;
    if (sender < lines_) {
        return network_.lines[sender].fraction_bits == 0 ? spiking : graded;
    }
    const nef::Design& design = network_.designs[network_.ensembles[sender - lines_].design];
    return std::holds_alternative<nef::LoihiLif>(design.model) ? spiking : graded;
}

void refuse(const nef::Owner& node, const std::string& problem, const std::string& hint) {
    throw UserError(node.where, fmt::format("\"{}\" {}", node.name, problem), hint);
}

} // namespace sspmap::mapping::loihi
