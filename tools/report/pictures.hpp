#pragma once

#include <string>

#include "tools/report/figures.hpp"

/// The report's pictures, each as SVG markup.
namespace sspmap::report {

/// The result over the exact answer, or for a heat map beside it.
[[nodiscard]] std::string figure_picture(const Figure& figure, const std::string& source);

/// The model's nodes from left to right, each with the ensembles that the compiler made for it.
[[nodiscard]] std::string graph_picture(const driver::Program& program);

/// The cores in their places, coloured by node and filled as far as their scarcest resource.
[[nodiscard]] std::string use_picture(const driver::RunResult& run);
/// The same cores shaded by their busy time, and the links by their messages.
[[nodiscard]] std::string traffic_picture(const driver::RunResult& run);

[[nodiscard]] std::string raster_picture(const frontend::Graph& graph, const driver::Raster& raster);

} // namespace sspmap::report
