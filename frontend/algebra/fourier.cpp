#include "frontend/algebra/fourier.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numbers>

#include <unsupported/Eigen/FFT>

#include "frontend/algebra/spectral.hpp"

namespace sspmap::frontend {
namespace {

/// Keeps its plans, since every row and reading has the same length.
Eigen::FFT<double>& transform() {
    thread_local Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
    return fft;
}

/// Eigen's time grows with a length's prime factors, and past this size a convolution is quicker.
bool has_large_factor(std::size_t length) {
    for (std::size_t factor = 2; factor <= 150; ++factor) {
        while (length >= factor && length % factor == 0) {
            length /= factor;
        }
    }
    return length > 1;
}

/// The whole transform by Bluestein's method: a convolution with a chirp, padded to a power of two.
Spectrum by_convolution(Spectrum values) {
    thread_local Spectrum chirp;
    thread_local Spectrum filter;
    const std::size_t length = values.size();
    const std::size_t padded = std::bit_ceil(2 * length);
    const auto count = static_cast<Eigen::Index>(padded);
    Spectrum work(padded);
    if (chirp.size() != length) {
        chirp.resize(length);
        for (std::size_t at = 0; at < length; ++at) {
            const double half_turns =
                static_cast<double>(at * at % (2 * length)) / static_cast<double>(length);
            chirp[at] = std::polar(1.0, -std::numbers::pi * half_turns);
            work[at] = work[(padded - at) % padded] = std::conj(chirp[at]);
        }
        filter.resize(padded);
        transform().fwd(filter.data(), work.data(), count);
    }
    std::ranges::transform(values, chirp, values.begin(), std::multiplies());
    values.resize(padded);
    transform().fwd(work.data(), values.data(), count);
    std::ranges::transform(work, filter, work.begin(), std::multiplies());
    transform().inv(values.data(), work.data(), count);
    values.resize(length);
    std::ranges::transform(values, chirp, values.begin(), std::multiplies());
    return values;
}

} // namespace

Spectrum to_spectrum(std::span<const double> vector) {
    Spectrum spectrum(vector.size());
    if (has_large_factor(vector.size())) {
        spectrum = by_convolution({vector.begin(), vector.end()});
    } else {
        transform().fwd(spectrum.data(), vector.data(), static_cast<Eigen::Index>(vector.size()));
    }
    spectrum.resize(vector.size() / 2 + 1);
    spectrum.front().imag(0);
    if (vector.size() % 2 == 0) {
        spectrum.back().imag(0);
    }
    return spectrum;
}

std::vector<double> to_real_vector(const Spectrum& spectrum, int dimensions) {
    std::vector<double> vector(static_cast<std::size_t>(dimensions));
    if (!has_large_factor(vector.size())) {
        transform().inv(vector.data(), spectrum.data(), dimensions);
        return vector;
    }
    // Each coefficient stands for its mirror too, unless it is its own.
    Spectrum doubled(vector.size());
    for (std::size_t at = 0; 2 * at <= vector.size(); ++at) {
        doubled[at] = std::conj(spectrum[at]) * (2 * at % vector.size() == 0 ? 1.0 : 2.0);
    }
    std::ranges::transform(by_convolution(std::move(doubled)), vector.begin(),
                           [&](auto value) { return value.real() / dimensions; });
    return vector;
}

} // namespace sspmap::frontend
