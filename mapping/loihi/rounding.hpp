#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// Real weights to mantissas and exponents. Negating a row negates its result, since circuits cancel by
/// symmetry.
namespace sspmap::mapping::loihi {

/// No weight may be larger. It takes 65 synapses of 8 bits.
inline constexpr double largest_weight = 1 << 20;

/// Synapses with one exponent, from one source to consecutive neurons of an ensemble.
struct Run {
    std::uint32_t source = 0; ///< counted from the sender's first
    std::uint32_t first_neuron = 0;
    std::uint32_t first_mantissa = 0;
    std::uint16_t length = 0;
    std::uint8_t exponent = 0;
    std::uint8_t port = 0;
};

struct RunPool {
    std::vector<Run> runs;
    std::vector<std::int8_t> mantissas;
};

/// The least power of two, up to the chip's largest, in whose multiples this weight rounds to one mantissa.
[[nodiscard]] std::int32_t rounding_step(double largest_magnitude, int weight_bits);

/// The nearest multiple of `step`, with ties away from zero.
[[nodiscard]] std::int32_t round_to_step(double weight, std::int32_t step);

/// Appends runs that add up to exactly `row`, which is left all zero. `origin` gives their source and port,
/// and the neuron of the row's first weight. Zeros are left out where that saves memory as well as work.
void append_runs(std::span<std::int32_t> row, const Run& origin, int weight_bits, RunPool& pool);

} // namespace sspmap::mapping::loihi
