#pragma once

#include <cstdint>

#include "backends/spinnaker/image.hpp"
#include "mapping/spinnaker/target.hpp"

namespace sspmap::backends::spinnaker {

/// The bytes and cycles that each part takes in this build's kernel.
[[nodiscard]] const mapping::spinnaker::Target& kernel_target();

/// A core's cycles in every tick. They do not depend on the values that it computes.
struct CoreCycles {
    std::int64_t compute = 0;
    std::int64_t exchange = 0;   ///< sending and receiving
    std::int64_t per_packet = 0; ///< received

    [[nodiscard]] std::int64_t total() const { return compute + exchange; }
};

[[nodiscard]] CoreCycles core_cycles(const Core& core);

} // namespace sspmap::backends::spinnaker
