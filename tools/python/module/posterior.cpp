#include "tools/python/module/posterior.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Core>
#include <pybind11/eigen.h>

namespace sspmap::python {
namespace {

namespace py = pybind11;
using namespace py::literals;
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Conditions a Gaussian over weights, in place, on values = features * weights + noise. Each row of
/// features is one rank-one update, whose cost does not depend on how many came before.
void condition(Eigen::Ref<Eigen::VectorXd> mean, Eigen::Ref<Matrix> covariance,
               const Eigen::Ref<const Matrix>& features, const Eigen::Ref<const Eigen::VectorXd>& values,
               double noise_variance) {
    const Eigen::Index size = mean.size();
    if (covariance.rows() != size || covariance.cols() != size || features.cols() != size ||
        features.rows() != values.size() || !(noise_variance > 0)) {
        throw py::value_error("a posterior needs shapes that agree, and some noise");
    }
    Eigen::VectorXd gain(size);
    for (Eigen::Index row = 0; row < features.rows(); ++row) {
        const auto feature = features.row(row);
        for (Eigen::Index i = 0; i < size; ++i) {
            gain[i] = covariance.row(i).dot(feature);
        }
        // Scaling both factors alike keeps the covariance exactly symmetric.
        const double deviation = std::sqrt(noise_variance + std::max(feature.dot(gain), 0.0));
        gain /= deviation;
        mean += (values[row] - feature.dot(mean)) / deviation * gain;
        covariance.noalias() -= gain * gain.transpose();
    }
}

} // namespace

void bind_posterior(py::module_& module) {
    module.def("condition", &condition, "mean"_a, "covariance"_a, "features"_a, "values"_a,
               "noise_variance"_a, py::call_guard<py::gil_scoped_release>());
}

} // namespace sspmap::python
