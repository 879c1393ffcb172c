#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>

#include "frontend/support/random.hpp"
#include "nef/host/window.hpp"
#include "nef/neurons/solver.hpp"

using namespace sspmap;
using namespace sspmap::nef;

constexpr std::array families{NeuronFamily::Loihi, NeuronFamily::Filtered};

TEST_CASE("the linear neuron's measured rate is a rectified line") {
    for (const NeuronFamily family : families) {
        const TuningCurve curve =
            TuningCurve::measure(family, {.filter_steps = 16}, {{{1}, 0.3, 0.5}}, {}).front();
        CHECK(curve.rate(-0.1) == 0);
        for (const double past : {0.1, 0.2, 0.3, 0.4}) {
            CHECK(std::abs(curve.rate(past) - past / 0.5) < 0.02);
        }
        CHECK(curve.rate(0.7) == doctest::Approx(1));
    }
}

TEST_CASE("a classic neuron's measured rate follows the LIF formula, to a whole step") {
    for (const NeuronFamily family : families) {
        const TuningCurve curve =
            TuningCurve::measure(family, {.neuron = frontend::NeuronChoice::Lif, .filter_steps = 5},
                                 {{{1}, 0, 1}}, {})
                .front();
        for (const double past : {0.2, 0.5, 0.9}) {
            const double period_steps = 20 * std::log1p(1 / (3.5 * past));
            CHECK(std::abs(1 / curve.rate(past) - period_steps) < 1.1);
        }
    }
}

TEST_CASE("a solved product multiplies, with about the error that it claims") {
    for (const NeuronFamily family : families) {
        Solver solver(family, 8, 1e-3);
        const ShapePtr shape = square_shape(8, 1);
        double coarser = 1;
        for (const auto& square : solver.solve(shape)) {
            const Solution product = product_from_square(*square, *shape, family, true);
            Random random(1);
            double variance = 0;
            constexpr int trials = 400;
            for (int trial = 0; trial < trials; ++trial) {
                const auto a = std::polar(1.0, random.uniform(0, 6.283));
                const auto b = std::polar(1.0, random.uniform(0, 6.283));
                std::array<double, 2> found{};
                product.respond(std::array{a.real(), a.imag(), b.real(), b.imag()}, found);
                variance += std::norm(std::complex(found[0], found[1]) - a * b) / (2 * trials);
                product.respond(std::array{a.real(), a.imag(), 0.0, 0.0}, found);
                CHECK(std::hypot(found[0], found[1]) < 1e-12);
            }
            CAPTURE(product.design.neurons);
            CHECK(variance < 3 * product.error.decoding);
            // The claim includes the roughness of the curves, which their own rates cannot show.
            CHECK(variance > product.error.decoding / 3 - 2e-6);
            CHECK(variance < 1.5 * coarser);
            coarser = variance;
        }
        CHECK(coarser < 1e-5);
    }
}

TEST_CASE("silent and duplicate neurons leave the decoders finite") {
    Shape shape{.target = [](std::span<const double> x, std::span<double> y) { y[0] = std::max(x[0], 0.0); },
                .eval_points = {-0.5, 0, 0.25, 0.5}};
    shape.layouts = [](std::size_t) {
        return std::vector<Layout>{Layout{{{1}, 0, 1, 0}, {{1}, 0, 1, 1}, {{1}, 0.9, 1, 2}}};
    };
    Solver solver(NeuronFamily::Loihi, 8, 1e-3);
    std::array<double, 1> found{};
    solver.solve(std::make_shared<Shape>(shape))[0]->respond(std::array{0.5}, found);
    CHECK(found[0] == doctest::Approx(0.5).epsilon(0.02));
}

TEST_CASE("a window averages out anything that repeats at its period") {
    Random random(2);
    std::vector<double> pattern(62);
    std::ranges::generate(pattern, [&] { return random.uniform(); });
    for (const int steps : {62, 63, 100, 333}) {
        const std::vector<double> window = tapered_window(steps, 62);
        double mean = 0;
        for (std::size_t step = 0; step < window.size(); ++step) {
            mean += window[step] * pattern[step % 62];
        }
        CHECK(mean == doctest::Approx(std::reduce(pattern.begin(), pattern.end()) / 62).epsilon(1e-12));
    }
    CHECK(noise_gain(TaperedWindow(200)) == doctest::Approx(std::pow(200.0, -3)).epsilon(0.05).scale(0));
}
