#pragma once

#include <string>
#include <vector>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "tools/driver/layout.hpp"
#include "tools/driver/simulator.hpp"

/// sspmap._core, the driver as Python sees it. The package wraps it, and _core.pyi declares it.
namespace sspmap::python {

namespace py = pybind11;

void bind_programs(py::module_& module);
void bind_simulator(py::module_& module);

/// File names in a message need not be UTF-8.
[[nodiscard]] py::str to_text(const std::string& bytes);

/// Raises a RunWarning for each line, at the caller of the package's method.
void warn(const std::vector<std::string>& lines);

/// For work that runs without the GIL. A few times a second it takes the GIL, lets Python answer Ctrl-C,
/// and calls `watcher` unless that is None. The watcher must outlive it.
[[nodiscard]] driver::Progress interruptible(py::handle watcher = {});

/// Hands a vector's memory to NumPy.
template <typename T>
[[nodiscard]] py::array_t<T> to_array(std::vector<T> values, const std::vector<std::size_t>& shape) {
    auto owned = std::make_unique<std::vector<T>>(std::move(values));
    const py::capsule owner(owned.get(), [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
    return py::array_t<T>(shape, owned.release()->data(), owner);
}

/// Stacks readings into one array for each output, with NaN where the data gave no support.
class ReadingStack {
public:
    explicit ReadingStack(const frontend::Graph& graph);

    void add(const driver::Readings& readings);
    /// The arrays by name, which leaves the stack empty. Only this needs the GIL.
    [[nodiscard]] py::dict take();

private:
    struct Output {
        std::string name;
        std::vector<std::size_t> shape; ///< the count of readings comes first
        std::size_t size = 1;           ///< of one reading
        std::vector<double> values;
    };
    std::vector<Output> outputs_;
};

/// The shape of one reading.
[[nodiscard]] std::vector<std::size_t> shape_of(const driver::OutputLayout& layout);

} // namespace sspmap::python
