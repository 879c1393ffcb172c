#pragma once

#include <memory>
#include <vector>

#include "nef/build.hpp"
#include "nef/fabric/fabric.hpp"
#include "nef/host/schedule.hpp"

namespace sspmap::nef {

/// A circuit with a grade for each unit and a schedule.
struct Sizing {
    Circuit circuit;
    std::unique_ptr<Fabric> fabric; ///< whose grades these are; it has realised nothing yet
    std::vector<std::size_t> grades;
    Schedule schedule;
    std::vector<int> moving_window_steps; ///< for each outlet
    std::vector<ErrorBudget> budgets;
    double energy = 0; ///< of filling the memories and asking one query for every ten rows, in neuron steps
    bool meets = false;
};

/// The cheapest grades and steps that keep every output within its tolerance. A default tolerance that is out
/// of reach gives way; the user's gives the most accurate sizing, marked as not meeting it.
[[nodiscard]] Sizing size_circuit(const frontend::Graph& graph, Circuit circuit, const BuildOptions& options,
                                  Solver& solver);

/// The user's tolerance, or else the default for this kind of output.
[[nodiscard]] double tolerance_of(const frontend::Graph& graph, frontend::NodeId output);

[[nodiscard]] double total_error(const ErrorBudget& budget);

/// Predictions are root mean squares over likely inputs, and most single readings must be within tolerance.
inline constexpr double safety_margin = 0.85;

} // namespace sspmap::nef
