#pragma once

// The ARM kernel includes this file too, and has no C++ library.
#include <stdint.h>

/// The fixed-point formats that the quantiser writes and the kernel computes in.
namespace sspmap::mapping::spinnaker {

/// A design's input bound is 2^56 in the 64-bit state of a filter, and so 2^24 in its upper word.
inline constexpr int state_bits = 56;
inline constexpr int input_bits = state_bits - 32;
/// Inputs saturate at this many times their bound.
inline constexpr int32_t input_headroom = 4;
inline constexpr int32_t input_limit = input_headroom << input_bits;

inline constexpr int input_leak_bits = 30;
inline constexpr int voltage_leak_bits = 15;
/// An encoder times an input is shifted down by this much.
inline constexpr int product_shift = 16;
inline constexpr int32_t largest_learned_weight = 127;

/// What the neurons of a design have in common. Voltages are on a scale of the design's own.
struct Constants {
    int32_t threshold;
    int32_t ceiling;      ///< of the voltage after a spike
    int32_t bias_input;   ///< a bias is the encoder of this constant input
    int32_t voltage_leak; ///< retention - 1
    int32_t input_leak;   ///< pole - 1
};

} // namespace sspmap::mapping::spinnaker
