#pragma once

#include <cstdint>
#include <vector>

#include "backends/spinnaker/image.hpp"
#include "backends/spinnaker/traffic.hpp"
#include "emulator/chip.hpp"

namespace sspmap::emulator::spinnaker {

/// What varies from tick to tick. All other costs are the same in every tick.
struct Activity {
    std::int64_t steps = 0;
    std::int64_t segments = 0; ///< of stimulus
    std::int64_t recorded_steps = 0;
    std::vector<std::int64_t> spikes;    ///< of each group, core by core
    std::vector<std::int64_t> overflows; ///< likewise
};

[[nodiscard]] Usage account(const backends::spinnaker::Image& image,
                            const backends::spinnaker::Traffic& traffic, const Activity& activity);

} // namespace sspmap::emulator::spinnaker
