#pragma once

#include <cstdint>
#include <span>

#include "backends/loihi/line_encoder.hpp"
#include "emulator/loihi/meter.hpp"
#include "emulator/loihi/tuned/group.hpp"
#include "emulator/loihi/tuned/history.hpp"
#include "emulator/loihi/tuned/learning.hpp"
#include "emulator/loihi/tuned/neurons.hpp"
#include "emulator/loihi/tuned/readout.hpp"
#include "emulator/loihi/tuned/sweep.hpp"
#include "emulator/loihi/tuned/tally.hpp"

namespace sspmap::emulator::loihi::tuned {

/// The inner loops, compiled for one instruction set.
struct Kernels {
    std::uint32_t vector_lanes = 0;

    /// Writes what one word of the host's sources sends in a batch, and moves their phases on.
    void (*send_from_host)(backends::loihi::SourcePacing& pacing, std::uint32_t word, const Layout& layout,
                           History& history, Batch batch) = nullptr;
    /// At each step of a batch, adds up the input that is due to a group, updates its neurons, and learns.
    void (*step_group)(const Group& group, std::span<Learning> learning, const std::int32_t* weights,
                       Neurons& neurons, History& history, Batch batch) = nullptr;
    /// Adds the spikes at `slot` to the next step's inputs, and updates the weights that they crossed.
    void (*learn)(Learning& block, const History& history, std::uint32_t slot,
                  std::int32_t* inputs) = nullptr;
    /// Takes each block of a sweep through a whole batch.
    void (*run_sweep)(const Sweep& sweep, const std::int32_t* tables, Neurons& neurons, History& history,
                      Batch batch) = nullptr;
    /// Writes some columns of a batch's trace, whose rows are `probes` long.
    void (*read)(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                 const History& history, Batch batch, float* trace, std::size_t probes) = nullptr;
    /// Adds each step of some probes, times its weight, to their means. There are Batch::longest weights.
    void (*weigh)(const Readout& readout, const std::int32_t* tables, const Layout& layout,
                  const History& history, Batch batch, const double* weights, double* means) = nullptr;
    void (*count)(Tally& tally, const History& history, Batch batch, Meter& meter) = nullptr;
    /// Sums the tallies into one load for each step, and clears them.
    void (*find_loads)(std::span<Tally> tallies, const Routes& routes, std::span<StepLoad> loads) = nullptr;
};

/// For the best instruction set that this processor has.
[[nodiscard]] Kernels choose_kernels();

} // namespace sspmap::emulator::loihi::tuned
