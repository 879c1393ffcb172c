#pragma once

#include "backends/loihi/image.hpp"
#include "mapping/loihi/target.hpp"
#include "nef/network.hpp"

namespace sspmap::backends::loihi {

/// Rounds the network's weights, packs its neurons onto cores and places those. Rounding comes first, so no
/// partition or placement changes a spike. `weight_bits`, from 2 to 8, includes the sign.
/// What the chip cannot hold is a UserError at the node that asked for it.
[[nodiscard]] Image configure(const nef::Network& network, Generation generation, int weight_bits);

/// The same under tighter limits, as when part of each core or chip is kept for something else.
[[nodiscard]] Image configure(const nef::Network& network, const mapping::loihi::Target& target,
                              int weight_bits);

} // namespace sspmap::backends::loihi
