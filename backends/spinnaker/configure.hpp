#pragma once

#include "backends/spinnaker/image.hpp"
#include "nef/network.hpp"

namespace sspmap::backends::spinnaker {

/// Turns a network of FilteredNeuron designs into core images and routing tables. With `Machine{}` it takes
/// the smallest machine that fits. The tick is 1 ms unless some core or link needs longer, so nothing that
/// it returns overruns. `weight_bits` below 8 narrows encoders and decoders. Throws UserError, naming the
/// node, if the network cannot fit.
[[nodiscard]] Image configure(const nef::Network& network, const Machine& machine, int weight_bits);

} // namespace sspmap::backends::spinnaker
