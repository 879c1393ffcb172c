#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "mapping/spinnaker/formats.hpp"
#include "nef/network.hpp"

namespace sspmap::mapping::spinnaker {

inline constexpr std::uint32_t longest_delay_steps = 7;

struct FixedDesign {
    Constants constants{};
    std::uint32_t neurons = 0;
    std::uint32_t inputs = 0;   ///< at least 1, which the kernel's inner loop needs
    std::uint32_t outputs = 0;  ///< likewise
    std::uint32_t channels = 0; ///< the outputs that the network has
    /// One row of biases, one of encoders for each input, and one of decoders for each output.
    std::vector<std::int16_t> weights;
};

/// A channel as it was some steps ago.
struct Tap {
    nef::ChannelId channel = 0;
    std::uint32_t delay_steps = 0;

    auto operator<=>(const Tap&) const = default;
};

/// Adds scale * (weights . operands) to the state of one input's filter.
struct FixedRow {
    std::uint32_t input = 0;
    std::uint32_t operands = 0; ///< in FixedNetwork::operand_lists
    std::int64_t scale = 0;
    std::vector<std::int16_t> weights;
};

struct FixedLearnedRow {
    std::uint32_t input = 0;
    std::uint32_t operands = 0;
    std::optional<std::uint32_t> teacher; ///< a list of one operand
    std::int64_t scale = 0;
    std::uint32_t connection = 0;
    std::uint32_t row = 0;
};

struct FixedEnsemble {
    nef::DesignId design = 0;
    nef::OwnerId owner = 0;
    nef::ChannelId first_output = 0;
    std::vector<FixedRow> rows;
    std::vector<FixedLearnedRow> learned;
};

struct FixedNetwork {
    std::vector<nef::Owner> owners;
    std::vector<int> line_fraction_bits;
    std::vector<double> channel_units; ///< what a payload of 1 is worth
    std::vector<FixedDesign> designs;
    std::vector<std::vector<Tap>> operand_lists; ///< many rows share one, and a core gathers it once
    std::vector<FixedEnsemble> ensembles;
    std::vector<nef::ChannelId> probes;
};

/// Does all the rounding, before anything is known of cores, so that no result depends on them. Every
/// channel, row and design has a scale of its own, and rounds to nearest, symmetrically in sign.
[[nodiscard]] FixedNetwork quantise(const nef::Network& network, int weight_bits);

/// Calls `visit` with each operand list that the ensemble reads.
void for_each_list(const FixedEnsemble& ensemble, auto&& visit) {
    for (const FixedRow& row : ensemble.rows) {
        visit(row.operands);
    }
    for (const FixedLearnedRow& row : ensemble.learned) {
        visit(row.operands);
        if (row.teacher) {
            visit(*row.teacher);
        }
    }
}

} // namespace sspmap::mapping::spinnaker
