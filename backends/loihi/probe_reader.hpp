#pragma once

#include <cstdint>
#include <span>

#include "backends/loihi/image.hpp"

namespace sspmap::backends::loihi {

/// Writes each probe's value at one step. `sent` holds that step's message from every source, by SourceId:
/// a payload, 1 for a spike, or 0 for none.
void read_probes(const Probes& probes, std::span<const std::int32_t> sent, std::span<float> values);

} // namespace sspmap::backends::loihi
