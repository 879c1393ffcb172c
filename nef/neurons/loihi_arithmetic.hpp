#pragma once

#include <algorithm>
#include <cstdint>

#include "nef/network.hpp"

/// The integer update of Lava's fixed-point LIF. Decoders are solved on it, and the reference emulator runs
/// it.
namespace sspmap::nef::loihi {

inline constexpr std::int64_t decay_unit = 4096;
inline constexpr std::int64_t input_scale = 64; ///< state units in one unit of synaptic input or threshold
inline constexpr std::int64_t state_limit = 1 << 23;

struct LifState {
    std::int32_t current = 0;
    std::int32_t voltage = 0;
};

struct LifOutcome {
    bool spiked = false;
    bool overflowed = false; ///< the current wrapped or the voltage saturated
};

/// `bias` is mantissa * 2^exponent. Division truncates toward zero, as the chip's decay does.
inline LifOutcome step(LifState& state, const LoihiLif& neuron, std::int64_t input, std::int32_t bias) {
    const std::int64_t sum =
        state.current * (decay_unit - 1 - neuron.current_decay) / decay_unit + input_scale * input;
    // Lava adds in 32 bits, which large payloads can exceed.
    std::int64_t current = static_cast<std::int32_t>(sum);
    if (current > state_limit) {
        current -= 2 * state_limit;
    } else if (current <= -state_limit) {
        current += 2 * state_limit;
    }
    const std::int64_t charge =
        state.voltage * (decay_unit - neuron.voltage_decay) / decay_unit + current + bias;
    const std::int64_t voltage =
        std::clamp<std::int64_t>(static_cast<std::int32_t>(charge), 1 - state_limit, state_limit - 1);
    const bool spiked = voltage > input_scale * neuron.threshold;
    state = {static_cast<std::int32_t>(current), spiked ? 0 : static_cast<std::int32_t>(voltage)};
    return {spiked, current != sum || voltage != charge};
}

} // namespace sspmap::nef::loihi
