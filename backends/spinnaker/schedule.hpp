#pragma once

#include <cstdint>

#include "backends/spinnaker/image.hpp"
#include "mapping/spinnaker/partition.hpp"

/// A tick has two phases. Every core computes, and then the senders spread their packets evenly over the
/// time that is left, so that no queue builds up.
namespace sspmap::backends::spinnaker {

/// What a core may spend in a tick of which this share is for computing.
[[nodiscard]] mapping::spinnaker::Allowance allowance(std::int64_t tick_us, double compute_share);

/// Sets the shortest tick, from 1 ms up, in which every core ends its work and every packet arrives, with
/// room to spare. False if there is none.
[[nodiscard]] bool schedule(Image& image);

} // namespace sspmap::backends::spinnaker
