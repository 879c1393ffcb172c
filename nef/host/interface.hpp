#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "frontend/machine.hpp"
#include "frontend/support/folder.hpp"
#include "nef/device.hpp"
#include "nef/host/line.hpp"
#include "nef/host/readout.hpp"
#include "nef/host/schedule.hpp"

namespace sspmap::nef {

/// How the host talks to a network: what it sends on each line, when, and how it reads the probes.
struct Interface {
    std::vector<HostLine> lines;
    Schedule schedule;
    std::size_t probes = 0;
    std::vector<Readout> readouts; ///< for each output
    int steps_per_row = 0;         ///< of a data row, beyond its own time
    int steps_per_query = 0;
};

/// An interface with no readouts yet.
[[nodiscard]] Interface make_interface(const Schedule& schedule);

void save_interface(const Interface& interface, FolderWriter& folder);
[[nodiscard]] Interface load_interface(const FolderReader& folder, const frontend::Graph& graph);

/// What the host computes for this model, one short line for each job.
[[nodiscard]] std::vector<std::string> host_work(const frontend::Graph& graph, const Interface& interface);

/// Runs a model on a device. What it sends never depends on what comes back, so a run can be recorded on
/// one device and decoded from another. Its archive includes the device's. The arguments must outlive it.
[[nodiscard]] std::unique_ptr<frontend::Machine> make_host(const frontend::Graph& graph,
                                                           const Interface& interface, Device& device);

} // namespace sspmap::nef
