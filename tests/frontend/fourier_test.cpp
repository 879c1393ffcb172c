#include <numbers>

#include <doctest/doctest.h>

#include "frontend/algebra/fourier.hpp"
#include "frontend/algebra/spectral.hpp"
#include "frontend/support/random.hpp"

TEST_CASE("the transform is the plain sum and inverts, also at lengths with a large prime factor") {
    for (const int length : {149, 151, 256, 302, 1009}) {
        CAPTURE(length);
        sspmap::Random random(length);
        std::vector<double> vector(length);
        for (double& value : vector) {
            value = random.normal();
        }
        const sspmap::frontend::Spectrum spectrum = sspmap::frontend::to_spectrum(vector);
        for (const int k : {0, 1, 17, length / 2}) {
            std::complex<double> sum;
            for (int at = 0; at < length; ++at) {
                sum += vector[at] * std::polar(1.0, -2 * std::numbers::pi * k * at / length);
            }
            CHECK(std::abs(spectrum[k] - sum) < 1e-9);
        }
        const std::vector<double> back = sspmap::frontend::to_real_vector(spectrum, length);
        for (int at = 0; at < length; ++at) {
            CHECK(std::abs(back[at] - vector[at]) < 1e-11);
        }
    }
}
