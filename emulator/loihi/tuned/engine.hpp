#pragma once

#include <utility>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/learning.hpp"
#include "emulator/loihi/tuned/partition.hpp"
#include "emulator/loihi/tuned/workers.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Runs up to 64 steps as a batch. The host's sources write the whole batch to the history first. Each part
/// of the network then runs through it while its state is in the cache, after the parts that feed it. Probes,
/// costs and watchers come last, and read only the history.
class Engine {
public:
    /// Where the probes of a batch go, if anywhere: to a trace, or into means with a weight for each step.
    struct Reading {
        float* trace = nullptr;
        const double* weights = nullptr;
        double* means = nullptr;
    };

    Engine(const backends::loihi::Image& image, const Options& options);

    void hold(std::span<const double> levels);
    /// Adds as many of `steps` to the batch as fit, with what the host sends in them, and returns how many.
    std::uint32_t send(std::uint32_t steps);
    [[nodiscard]] bool batch_is_full() const;
    /// Takes the neurons through the batch, and starts a new one.
    void run(const Reading& reading);

    [[nodiscard]] bool watched() const { return static_cast<bool>(sink_); }
    void watch_spikes(SpikeSink sink) { sink_ = std::move(sink); }
    [[nodiscard]] const Meter& meter() const { return meter_; }
    [[nodiscard]] LearnedWeights& learned(std::size_t connection) { return learned_.at(connection); }
    [[nodiscard]] nef::loihi::LifState state_of(std::uint32_t neuron) const;
    void archive(StateArchive& state);

private:
    struct Task {
        std::vector<Group> shares;
        std::vector<Learning> learning;
        double step_ns = 0;
    };
    struct Tasks {
        std::vector<Sweep> sweeps;
        std::vector<Task> stepped;
    };

    Task make_task(const Part& part, GroupBuilder& builder);
    void run_stage(Tasks& tasks, Batch batch);
    void run_task(Task& task, Batch batch);
    void measure(Batch batch, const Reading& reading);
    void read(Batch batch, const Reading& reading);
    void account(Batch batch);
    void show(Batch batch);

    Kernels kernels_ = choose_kernels();
    Workers workers_;
    backends::loihi::LineEncoder encoder_;
    Meter meter_;
    Layout layout_;
    History history_;
    Neurons neurons_;
    std::vector<LearnedWeights> learned_;
    backends::loihi::SourcePacing pacing_;
    bool paced_ = false; ///< `pacing_` is that of the held levels
    std::vector<double> held_levels_;
    std::uint32_t unskipped_steps_ = 0; ///< by which `pacing_` is ahead of the encoder
    std::uint32_t sent_steps_ = 0;      ///< of the batch under way
    std::vector<Tally> tallies_;
    AlignedVector<std::int32_t> probe_tables_;
    std::vector<Readout> readouts_;
    std::size_t probes_ = 0;
    double readout_step_ns_ = 0;
    AlignedVector<std::int32_t> weights_;
    AlignedVector<std::int32_t> sweep_tables_;
    std::vector<Tasks> stages_;
    std::vector<Spike> spikes_;
    SpikeSink sink_;
};

} // namespace sspmap::emulator::loihi::tuned
