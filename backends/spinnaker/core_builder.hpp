#pragma once

#include <optional>

#include "backends/spinnaker/image.hpp"
#include "mapping/spinnaker/quantise.hpp"
#include "mapping/spinnaker/route.hpp"

namespace sspmap::backends::spinnaker {

/// The probes of each channel, as pairs of channel and probe in rising order.
using ProbeIndex = std::vector<std::pair<nef::ChannelId, std::uint32_t>>;

[[nodiscard]] ProbeIndex index_probes(const mapping::spinnaker::FixedNetwork& network);

/// Lays out one core's memory, all but its schedule. Nothing if it does not fit.
[[nodiscard]] std::optional<Core> build_core(const mapping::spinnaker::FixedNetwork& network,
                                             const ProbeIndex& probes,
                                             const mapping::spinnaker::MappedCore& mapped);

} // namespace sspmap::backends::spinnaker
