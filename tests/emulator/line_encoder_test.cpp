#include "backends/loihi/line_encoder.hpp"

#include <array>
#include <cmath>

#include <doctest/doctest.h>

#include "frontend/support/random.hpp"

namespace sspmap::tests {
namespace {

using backends::loihi::Image;
using backends::loihi::LineEncoder;

TEST_CASE("a spiking line's count stays within a half of the sum of its levels") {
    LineEncoder encoder(Image{.line_fraction_bits = {0}});
    Random random(1);
    double owed = 0;
    for (int hold = 0; hold < 500; ++hold) {
        const double level = std::array{0.0, 1.0, -1.0, 0.5, -0.5, random.uniform(-1, 1)}[random.below(6)];
        encoder.hold(std::array{level});
        for (int step = 0; step < 7; ++step) {
            std::array<std::int32_t, 2> sent{};
            encoder.step(sent);
            owed += level - sent[0] + sent[1];
            REQUIRE(std::abs(owed) <= 0.50001);
            REQUIRE(sent[0] <= (level > 0 ? 1 : 0));
            REQUIRE(sent[1] <= (level < 0 ? 1 : 0));
        }
    }
}

TEST_CASE("a graded line sends its level rounded to its bits") {
    LineEncoder encoder(Image{.line_fraction_bits = {3, 0, 11, 3}});
    encoder.hold(std::array{-0.3125, 1.0, 0.1, 1.0});
    std::array<std::int32_t, 5> sent{};
    encoder.step(sent);
    CHECK(sent == std::array{-3, 1, 0, 205, 8});
}

TEST_CASE("levels that are missing or not numbers are refused") {
    LineEncoder encoder(Image{.line_fraction_bits = {0}});
    CHECK_THROWS(encoder.hold({}));
    CHECK_THROWS(encoder.hold(std::array{std::nan("")}));
}

} // namespace
} // namespace sspmap::tests
