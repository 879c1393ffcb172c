#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <span>
#include <string_view>
#include <utility>

namespace sspmap {

/// Seeded numbers that are the same with every standard library, whose own distributions are not.
/// Streams are named, so that adding a node to a model reseeds no other.
class Random {
public:
    explicit Random(std::uint64_t seed, std::string_view stream = "") : engine_(mix(seed, stream)) {}

    double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }
    std::uint64_t below(std::uint64_t count) { return engine_() % count; }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    template <typename T>
    void shuffle(std::span<T> items) {
        for (std::size_t left = items.size(); left > 1; --left) {
            std::swap(items[left - 1], items[below(left)]);
        }
    }

private:
    static std::uint64_t mix(std::uint64_t seed, std::string_view stream) {
        for (const char letter : stream) {
            seed = (seed ^ static_cast<unsigned char>(letter)) * 0x100000001b3U + 1;
        }
        return seed;
    }

    std::mt19937_64 engine_;
};

} // namespace sspmap
