#pragma once

#include <cstdint>

#include "backends/loihi/image.hpp"

namespace sspmap::emulator::loihi {

/// Lava's graded library sends 24 bits. What a chip does with more is not public, so more is an overflow.
inline constexpr std::int32_t payload_limit = 1 << 23;

/// Synaptic inputs are summed in 32 bits, and wrap around as Lava's do.
[[nodiscard]] inline std::int32_t wrap32(std::int64_t value) {
    return static_cast<std::int32_t>(value);
}

/// Lava sends what has a magnitude above 0, and the magnitude of the least 32-bit number wraps below that.
[[nodiscard]] inline std::int32_t sendable(std::int32_t value) {
    return value == INT32_MIN ? 0 : value;
}

struct GradedOutcome {
    std::int32_t payload = 0; ///< 0 sends nothing
    bool overflowed = false;  ///< an input, or a product before its shift, needs more than 24 bits
};

/// One step of Lava's GradedVec or ProdNeuron with threshold 0.
[[nodiscard]] inline GradedOutcome step_graded(const backends::loihi::Profile& profile, std::int32_t first,
                                               std::int32_t second) {
    const auto too_wide = [](std::int64_t value) { return value < -payload_limit || value >= payload_limit; };
    if (profile.kind == backends::loihi::NeuronKind::GradedSum) {
        return {sendable(first), too_wide(first)};
    }
    const std::int64_t product = std::int64_t{first} * second;
    return {sendable(wrap32(product) >> profile.shift),
            too_wide(first) || too_wide(second) || too_wide(product)};
}

} // namespace sspmap::emulator::loihi
