#include "backends/loihi/configure.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/core_builder.hpp"
#include "backends/loihi/placement.hpp"
#include "mapping/loihi/partition.hpp"

namespace sspmap::backends::loihi {
namespace {

using mapping::loihi::Circuit;

/// As fine as the float that a reading becomes, and a sum over 24-bit payloads stays far inside 64 bits.
constexpr int probe_weight_bits = 23;

void add_probe(const Circuit& circuit, const CoreBuilder& builder, nef::ChannelId channel, Probes& probes) {
    const mapping::loihi::SenderId sender = circuit.senders.of_channel(channel);
    const std::span<const double> decoders = circuit.senders.decoders(channel);
    if (!circuit.senders.ensemble(sender) ||
        !std::ranges::all_of(decoders, [](double x) { return std::isfinite(x); })) {
        throw std::logic_error("a probe must read an ensemble, through finite decoders");
    }
    double largest = 0;
    for (const double decoder : decoders) {
        largest = std::max(largest, std::abs(decoder));
    }
    // A power of two, so that whole and binary-fraction decoders are exact.
    const double scale = largest == 0 ? 1 : std::ldexp(1.0, std::ilogb(largest) + 1 - probe_weight_bits);
    mapping::loihi::Source source = circuit.senders.first_source(sender);
    for (const double decoder : decoders) {
        if (const auto weight = static_cast<std::int32_t>(std::lround(decoder / scale)); weight != 0) {
            probes.neurons.push_back(builder.id_of(source));
            probes.weights.push_back(weight);
        }
        ++source;
    }
    probes.first_entries.push_back(probes.neurons.size());
    probes.scales.push_back(scale);
}

std::vector<LearnedBlock> learned_blocks(const Circuit& circuit, const CoreBuilder& builder) {
    std::vector<LearnedBlock> blocks;
    for (const mapping::loihi::Learning::Connection& connection : circuit.learning.connections) {
        LearnedBlock block{
            .exponent = connection.exponent,
            .rows = static_cast<std::uint32_t>(circuit.network.learned[blocks.size()].rows.size())};
        for (const mapping::loihi::Source pre : connection.pre) {
            block.pre.push_back(builder.id_of(pre));
        }
        blocks.push_back(std::move(block));
    }
    for (const mapping::loihi::Learner& learner : circuit.learning.learners) {
        blocks[learner.connection].post.push_back(
            {.neuron = builder.id_of(learner.neuron),
             .up = learner.up ? builder.id_of(*learner.up) : no_source,
             .down = learner.down ? builder.id_of(*learner.down) : no_source,
             .row = learner.row,
             .sign = learner.sign});
    }
    return blocks;
}

/// By name, since a caller may have tightened the limits.
Generation generation_of(const mapping::loihi::Target& target) {
    const auto* known = std::ranges::find(targets, target.name, &mapping::loihi::Target::name);
    if (known == targets.end()) {
        throw std::logic_error("this chip is not among the targets");
    }
    return static_cast<Generation>(known - targets.begin() + 1);
}

} // namespace

Image configure(const nef::Network& network, Generation generation, int weight_bits) {
    return configure(network, target_of(generation), weight_bits);
}

Image configure(const nef::Network& network, const mapping::loihi::Target& target, int weight_bits) {
    if (weight_bits < 2 || weight_bits > mapping::loihi::most_weight_bits) {
        throw UserError({}, fmt::format("{} has no weights of {} bits", target.name, weight_bits),
                        "give --weight-bits a value from 2 to 8");
    }
    const Circuit circuit(network, target, weight_bits);
    const mapping::Packing packing = mapping::loihi::partition(circuit);

    Image image{.generation = generation_of(target)};
    for (const nef::Owner& owner : network.owners) {
        image.owners.push_back(owner.name);
    }
    for (const nef::Line& line : network.lines) {
        if (line.fraction_bits != 0 && !target.graded) {
            throw std::logic_error("only Loihi 2 takes payloads from the host");
        }
        image.line_fraction_bits.push_back(line.fraction_bits);
    }
    CoreBuilder builder(circuit, packing);
    builder.build(image);
    image.learned = learned_blocks(circuit, builder);
    for (const nef::ChannelId channel : network.probes) {
        add_probe(circuit, builder, channel, image.probes);
    }
    place_cores(image, target.cores_per_chip);
    return image;
}

} // namespace sspmap::backends::loihi
