#pragma once

#include <span>
#include <vector>

#include "nef/build.hpp"

namespace sspmap::nef {

/// Loihi's weights are whole numbers, and its mapper keeps every one of a half or more. It cannot tell one
/// input's lines from another's, so they are judged here.
[[nodiscard]] std::vector<LostInput> find_lost_inputs(const Network& network,
                                                      std::span<const HostLine> lines);

/// An offset of about one whole weight is harmless however it rounds, but the mapper would take it for a lost
/// input. This rounds those beforehand.
void round_faint_offsets(Network& network, std::span<const HostLine> lines);

} // namespace sspmap::nef
