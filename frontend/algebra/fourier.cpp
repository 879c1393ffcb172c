#include "frontend/algebra/fourier.hpp"

#include <unsupported/Eigen/FFT>

#include "frontend/algebra/spectral.hpp"

namespace sspmap::frontend {
namespace {

/// Keeps its plans, since every row and reading has the same length.
Eigen::FFT<double>& transform() {
    thread_local Eigen::FFT<double> fft({}, Eigen::FFT<double>::HalfSpectrum);
    return fft;
}

} // namespace

Spectrum to_spectrum(std::span<const double> vector) {
    Spectrum spectrum(vector.size());
    transform().fwd(spectrum.data(), vector.data(), static_cast<Eigen::Index>(vector.size()));
    spectrum.resize(vector.size() / 2 + 1);
    spectrum.front().imag(0);
    if (vector.size() % 2 == 0) {
        spectrum.back().imag(0);
    }
    return spectrum;
}

std::vector<double> to_real_vector(const Spectrum& spectrum, int dimensions) {
    std::vector<double> vector(static_cast<std::size_t>(dimensions));
    transform().inv(vector.data(), spectrum.data(), dimensions);
    return vector;
}

} // namespace sspmap::frontend
