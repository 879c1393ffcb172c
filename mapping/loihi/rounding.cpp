#include "mapping/loihi/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "mapping/loihi/target.hpp"

namespace sspmap::mapping::loihi {
namespace {

/// The most negative mantissa has no opposite, so it is never used.
std::int32_t largest_mantissa(int weight_bits) {
    return (1 << (weight_bits - 1)) - 1;
}

/// Moves into one layer of runs as much of the row as this exponent can hold.
void append_layer(std::span<std::int32_t> row, const Run& origin, int weight_bits, RunPool& pool) {
    // A new run costs a header, and up to a word of padding.
    constexpr std::size_t new_run_bits = 74;
    const std::int32_t most = largest_mantissa(weight_bits);
    const std::int32_t step = 1 << origin.exponent;
    const std::size_t first_run = pool.runs.size();
    std::size_t end = 0;
    for (std::size_t neuron = 0; neuron < row.size(); ++neuron) {
        const std::int32_t mantissa = std::clamp(row[neuron] / step, -most, most);
        if (mantissa == 0) {
            continue;
        }
        row[neuron] -= mantissa * step;
        std::size_t zeros = neuron - end;
        if (pool.runs.size() == first_run || zeros * weight_bits >= new_run_bits ||
            pool.runs.back().length + zeros >= std::numeric_limits<std::uint16_t>::max()) {
            Run& run = pool.runs.emplace_back(origin);
            run.first_neuron += neuron;
            run.first_mantissa = pool.mantissas.size();
            zeros = 0;
        }
        pool.mantissas.resize(pool.mantissas.size() + zeros);
        pool.mantissas.push_back(static_cast<std::int8_t>(mantissa));
        pool.runs.back().length += zeros + 1;
        end = neuron + 1;
    }
}

} // namespace

std::int32_t rounding_step(double largest_magnitude, int weight_bits) {
    std::int32_t step = 1;
    while (step < 1 << most_weight_exponent &&
           round_to_step(largest_magnitude, step) > largest_mantissa(weight_bits) * step) {
        step *= 2;
    }
    return step;
}

std::int32_t round_to_step(double weight, std::int32_t step) {
    // Opposite weights may differ in their last bits, which must not put them on two sides of a tie.
    constexpr double tie = 0.5 + 1e-9;
    const auto magnitude = static_cast<std::int32_t>(std::abs(weight) / step + tie) * step;
    return weight < 0 ? -magnitude : magnitude;
}

void append_runs(std::span<std::int32_t> row, const Run& origin, int weight_bits, RunPool& pool) {
    while (true) {
        std::int32_t largest = 0;
        for (const std::int32_t weight : row) {
            largest = std::max(largest, std::abs(weight));
        }
        if (largest == 0) {
            return;
        }
        Run layer = origin;
        while (layer.exponent < most_weight_exponent &&
               largest >> layer.exponent > largest_mantissa(weight_bits)) {
            ++layer.exponent;
        }
        append_layer(row, layer, weight_bits, pool);
    }
}

} // namespace sspmap::mapping::loihi
