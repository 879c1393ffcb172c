#include "emulator/loihi/emulator.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/learning.hpp"
#include "emulator/loihi/tuned/partition.hpp"
#include "emulator/loihi/tuned/workers.hpp"

namespace sspmap::emulator::loihi {
namespace tuned {
namespace {

using backends::loihi::Image;

/// Runs up to 64 steps as a batch. The host's sources write the whole batch to the history first. Each part
/// of the network then runs through it while its state is in the cache, after the parts that feed it. Probes,
/// costs and watchers come last, and read only the history.
class TunedChip final : public LoihiChip {
public:
    TunedChip(const Image& image, const Options& options)
        : workers_(options.threads), encoder_(image), meter_(image, options), layout_(image),
          history_(image, layout_), neurons_(image, layout_, meter_),
          learned_(image.learned.begin(), image.learned.end()), pacing_(layout_.host_words() * word_lanes),
          tallies_(make_tallies(layout_, meter_.routes(), workers_.threads())),
          readouts_(make_readouts(image.probes, layout_, kernels_.vector_lanes, probe_tables_)),
          probes_(image.probes.scales.size()),
          readout_step_ns_(0.03 * static_cast<double>(image.probes.neurons.size() + 30 * probes_)) {
        GroupBuilder builder(image, layout_, kernels_.vector_lanes, weights_);
        for (const Stage& stage : partition(meter_.routes(), workers_.threads())) {
            std::vector<Task>& tasks = stages_.emplace_back();
            for (const Part& part : stage) {
                tasks.push_back(make_task(part, builder));
            }
        }
    }

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        require_room_for_trace(trace, steps, probes_);
        encoder_.hold(levels);
        encoder_.pace(pacing_);
        for (std::uint32_t done = 0; std::cmp_less(done, steps);) {
            const Batch batch = history_.next_batch(meter_.steps(), steps - done);
            run(batch);
            measure(batch, trace.empty() ? nullptr : trace.data() + done * probes_);
            show(batch);
            done += batch.steps;
        }
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        return learned_.at(connection).rows();
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        learned_.at(connection).set_rows(weights);
    }

    void archive(StateArchive& state) override {
        encoder_.archive(state);
        meter_.archive(state);
        history_.archive(state, meter_.steps());
        neurons_.archive(state);
        for (LearnedWeights& weights : learned_) {
            weights.archive(state);
        }
    }

    [[nodiscard]] Usage usage() const override { return meter_.usage(); }
    void watch_spikes(SpikeSink sink) override { sink_ = std::move(sink); }

    [[nodiscard]] std::uint32_t owner_of(std::uint32_t neuron) const override {
        return meter_.routes().of(first_neuron() + neuron).owner;
    }

    [[nodiscard]] nef::loihi::LifState state_of(std::uint32_t neuron) const override {
        return neurons_.state_of(layout_.lanes.at(first_neuron() + neuron));
    }

private:
    struct Task {
        std::vector<Group> shares;
        Learning learning;
        double step_ns = 0;
    };

    [[nodiscard]] SourceId first_neuron() const { return meter_.routes().first_source(0); }

    Task make_task(const Part& part, GroupBuilder& builder) {
        std::vector<Group> shares;
        std::vector<std::uint32_t> words;
        for (const auto& cores : part.shares) {
            shares.push_back(builder.build(cores));
            words.insert(words.end(), shares.back().words.begin(), shares.back().words.end());
        }
        std::ranges::sort(words);
        return {std::move(shares), Learning(learned_, layout_, words), part.step_ns};
    }

    template <typename Items>
    static double batch_ns(const Items& items, Batch batch) {
        double step_ns = 0;
        for (const auto& item : items) {
            step_ns += item.step_ns;
        }
        return step_ns * batch.steps;
    }

    void run(Batch batch) {
        workers_.for_each(
            layout_.host_words(), 6.0 * layout_.host_words() * batch.steps,
            [&](std::size_t word) { kernels_.send_from_host(pacing_, word, layout_, history_, batch); });
        encoder_.skip(batch.steps);
        for (std::vector<Task>& tasks : stages_) {
            workers_.for_each(tasks.size(), batch_ns(tasks, batch),
                              [&](std::size_t task) { run_task(tasks[task], batch); });
        }
    }

    void run_task(Task& task, Batch batch) {
        const auto step_share = [&](std::size_t share, Batch steps) {
            kernels_.step_group(task.shares[share], weights_.data(), neurons_, history_, steps);
        };
        if (task.shares.size() == 1 && task.learning.empty()) {
            step_share(0, batch);
            return;
        }
        for (std::uint32_t slot = batch.first_slot; slot < batch.first_slot + batch.steps; ++slot) {
            workers_.one_each(task.shares.size(), [&](std::size_t share) { step_share(share, {slot, 1}); });
            task.learning.step(history_, slot, neurons_.inputs());
        }
    }

    void measure(Batch batch, float* trace) {
        const std::size_t readouts = trace == nullptr ? 0 : readouts_.size();
        const double work_ns =
            batch_ns(tallies_, batch) + (readouts == 0 ? 0 : readout_step_ns_ * batch.steps);
        workers_.for_each(tallies_.size() + readouts, work_ns, [&](std::size_t job) {
            if (job < tallies_.size()) {
                kernels_.count(tallies_[job], history_, batch, meter_);
            } else {
                kernels_.read(readouts_[job - tallies_.size()], probe_tables_.data(), layout_, history_,
                              batch, trace, probes_);
            }
        });
        std::array<StepLoad, Batch::longest> loads;
        kernels_.find_loads(tallies_, meter_.routes(), std::span(loads).first(batch.steps));
        for (std::uint32_t step = 0; step < batch.steps; ++step) {
            meter_.finish_step(loads[step], [this, slot = batch.first_slot + step] {
                history_.list_spikes(slot, spikes_);
                return std::span<const Spike>(spikes_);
            });
        }
    }

    void show(Batch batch) {
        for (std::uint32_t step = 0; sink_ && step < batch.steps; ++step) {
            history_.list_spikes(batch.first_slot + step, spikes_);
            sink_(meter_.steps() - batch.steps + step + 1, spikes_);
        }
    }

    Kernels kernels_ = choose_kernels();
    Workers workers_;
    backends::loihi::LineEncoder encoder_;
    Meter meter_;
    Layout layout_;
    History history_;
    Neurons neurons_;
    std::vector<LearnedWeights> learned_;
    backends::loihi::SourcePacing pacing_;
    std::vector<Tally> tallies_;
    AlignedVector<std::int32_t> probe_tables_;
    std::vector<Readout> readouts_;
    std::size_t probes_ = 0;
    double readout_step_ns_ = 0;
    AlignedVector<std::int32_t> weights_;
    std::vector<std::vector<Task>> stages_;
    std::vector<Spike> spikes_;
    SpikeSink sink_;
};

} // namespace
} // namespace tuned

std::unique_ptr<LoihiChip> make_emulator(const backends::loihi::Image& image, const Options& options) {
    return std::make_unique<tuned::TunedChip>(image, options);
}

} // namespace sspmap::emulator::loihi
