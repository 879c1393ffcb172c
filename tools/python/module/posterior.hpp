#pragma once

#include <pybind11/pybind11.h>

namespace sspmap::python {

/// The host's part of Bayesian optimisation: linear regression, one observation at a time.
void bind_posterior(pybind11::module_& module);

} // namespace sspmap::python
