#pragma once

#include <cstdint>
#include <span>

#include "backends/loihi/image.hpp"

namespace sspmap::backends::loihi {

/// A probe's value, from its exact sum of weights times messages.
[[nodiscard]] inline float probe_value(double sum, double scale) {
    return static_cast<float>(sum * scale);
}

/// Writes each probe's value at one step. `sent` holds that step's message from every source, by SourceId:
/// a payload, 1 for a spike, or 0 for none.
void read_probes(const Probes& probes, std::span<const std::int32_t> sent, std::span<float> values);

} // namespace sspmap::backends::loihi
