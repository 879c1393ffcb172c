#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

/// What a Loihi core can hold. The sources are
///   D18    Davies et al., "Loihi: a neuromorphic manycore processor", IEEE Micro 38(1), 2018
///   Brief  Intel, "Taking Neuromorphic Computing to the Next Level with Loihi 2", 2021
///   NL     nengo-loihi 1.1: block.py and hardware/nxsdk_objects.py
///   Lava   lava-nc 0.10, and the compiler logs in lava-dl's PilotNet tutorials
namespace sspmap::mapping::loihi {

/// The defaults are Loihi 1's.
struct Target {
    std::string_view name = "Loihi";
    bool graded = false;
    std::int64_t chips = 768;          ///< Pohoiki Springs, the largest system
    std::int64_t cores_per_chip = 128; ///< D18
    std::int64_t neurons = 1024;       ///< NL
    /// D18: 8 steps of input for each of 1024 neurons, and delays of up to 62 steps with fewer neurons.
    std::int64_t delay_slots = 8192;
    std::int64_t least_slots_per_input = 8;
    std::int64_t longest_delay_steps = 62;
    std::int64_t synapse_words = 16384; ///< of 64 bits; this and the rest are NL's
    std::int64_t input_axons = 4096;
    std::int64_t output_axons = 4096;
    std::int64_t profiles = 32;
    std::int64_t thresholds = 8;
    std::int64_t synapse_formats = 8;
};

inline constexpr Target loihi1{};

/// Limits that are not public stay at Loihi 1's.
inline constexpr Target loihi2{
    .name = "Loihi 2",
    .graded = true,
    .chips = 1152,         // Hala Point
    .cores_per_chip = 120, // of 128: Hala Point has 122 on average
    .neurons = 4096,       // Brief: up to 8192 with the least state; half, for a current and a voltage
    .least_slots_per_input = 2,
    .longest_delay_steps = 63, // Lava
    .synapse_words = 12000,    // Lava
};

// The widths of fields, as Lava declares them for both chips.
inline constexpr int most_weight_bits = 8;
inline constexpr int most_weight_exponent = 7;
inline constexpr int most_delay_bits = 6;
inline constexpr int most_decay = 4095;
inline constexpr int most_threshold = (1 << 17) - 1;
inline constexpr int most_bias_mantissa = 4095;
inline constexpr int most_bias_exponent = 7;
inline constexpr int most_product_shift = 31;

/// NL: a row is cut into blocks of at most 64 synapses, each with a 10-bit header and padded to whole words.
[[nodiscard]] constexpr std::int64_t row_words(std::int64_t synapses, std::int64_t bits_each) {
    constexpr std::int64_t block = 64;
    const auto block_words = [&](std::int64_t count) { return (10 + count * bits_each + 63) / 64; };
    return synapses / block * block_words(block) +
           (synapses % block == 0 ? 0 : block_words(synapses % block));
}

/// Each input of each neuron has a ring of sums: the one being read, and one for each step until the latest
/// arrival on its core. Rings are a power of two long.
[[nodiscard]] constexpr std::int64_t slots_per_input(const Target& target,
                                                     std::uint32_t longest_delay_steps) {
    return std::max<std::int64_t>(target.least_slots_per_input, std::bit_ceil(longest_delay_steps + 2));
}

} // namespace sspmap::mapping::loihi
