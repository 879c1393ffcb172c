#include "emulator/loihi/tuned/engine.hpp"

#include <algorithm>
#include <array>

namespace sspmap::emulator::loihi::tuned {
namespace {

template <typename Items>
double batch_ns(const Items& items, Batch batch) {
    double step_ns = 0;
    for (const auto& item : items) {
        step_ns += item.step_ns;
    }
    return step_ns * batch.steps;
}

} // namespace

Engine::Engine(const backends::loihi::Image& image, const Options& options)
    : workers_(options.threads), encoder_(image), meter_(image, options), layout_(image),
      history_(image, layout_), neurons_(image, layout_, meter_),
      learned_(image.learned.begin(), image.learned.end()), pacing_(layout_.host_words() * word_lanes),
      tallies_(make_tallies(layout_, meter_.routes(), workers_.threads())),
      readouts_(make_readouts(image.probes, layout_, kernels_.vector_lanes, probe_tables_)),
      probes_(image.probes.scales.size()),
      readout_step_ns_(0.02 * static_cast<double>(image.probes.neurons.size() + 30 * probes_)) {
    GroupBuilder groups(image, layout_, kernels_.vector_lanes, weights_);
    SweepBuilder sweeps(image, layout_, neurons_, kernels_.vector_lanes, sweep_tables_);
    for (Stage& stage : partition(image, layout_, workers_.threads(), sweeps)) {
        Tasks& tasks = stages_.emplace_back(Tasks{.sweeps = std::move(stage.sweeps)});
        for (const Part& part : stage.parts) {
            tasks.stepped.push_back(make_task(part, groups));
        }
    }
}

Engine::Task Engine::make_task(const Part& part, GroupBuilder& builder) {
    std::vector<Group> shares;
    std::vector<std::uint32_t> words;
    for (const auto& share : part.shares) {
        shares.push_back(builder.build(share));
        words.insert(words.end(), share.begin(), share.end());
    }
    return {std::move(shares), learning_in(learned_, layout_, words), part.step_ns};
}

void Engine::hold(std::span<const double> levels) {
    if (paced_ && std::ranges::equal(levels, held_levels_)) {
        return;
    }
    encoder_.skip(std::exchange(unskipped_steps_, 0));
    encoder_.hold(levels);
    encoder_.pace(pacing_);
    held_levels_.assign(levels.begin(), levels.end());
    paced_ = true;
}

std::uint32_t Engine::send(std::uint32_t steps) {
    const Batch room = history_.room();
    const Batch added{room.first_slot + sent_steps_, std::min(steps, room.steps - sent_steps_)};
    workers_.for_each(layout_.host_words(), 3.0 * layout_.host_words() * added.steps, [&](std::size_t word) {
        kernels_.send_from_host(pacing_, word, layout_, history_, added);
    });
    unskipped_steps_ += added.steps; // may wrap around, as the encoder's residuals do
    sent_steps_ += added.steps;
    return added.steps;
}

bool Engine::batch_is_full() const {
    return sent_steps_ == history_.room().steps;
}

void Engine::run(const Reading& reading) {
    if (sent_steps_ == 0) {
        return;
    }
    const Batch batch{history_.room().first_slot, std::exchange(sent_steps_, 0)};
    for (Tasks& tasks : stages_) {
        run_stage(tasks, batch);
    }
    measure(batch, reading);
    show(batch);
    history_.finish(batch);
}

void Engine::run_stage(Tasks& tasks, Batch batch) {
    const std::size_t stepped = tasks.stepped.size();
    const double work_ns = batch_ns(tasks.stepped, batch) + batch_ns(tasks.sweeps, batch);
    workers_.for_each(stepped + tasks.sweeps.size(), work_ns, [&](std::size_t task) {
        if (task < stepped) {
            run_task(tasks.stepped[task], batch);
        } else {
            kernels_.run_sweep(tasks.sweeps[task - stepped], sweep_tables_.data(), neurons_, history_, batch);
        }
    });
}

void Engine::run_task(Task& task, Batch batch) {
    if (task.shares.size() == 1) {
        kernels_.step_group(task.shares.front(), task.learning, weights_.data(), neurons_, history_, batch);
        return;
    }
    for (std::uint32_t slot = batch.first_slot; slot < batch.first_slot + batch.steps; ++slot) {
        workers_.one_each(task.shares.size(), [&](std::size_t share) {
            kernels_.step_group(task.shares[share], {}, weights_.data(), neurons_, history_, {slot, 1});
        });
        for (Learning& block : task.learning) {
            kernels_.learn(block, history_, slot, neurons_.inputs());
        }
    }
}

void Engine::measure(Batch batch, const Reading& reading) {
    if (reading.trace == nullptr && reading.means == nullptr) {
        account(batch);
        return;
    }
    // The probes fill the time in which the accounts use only one thread.
    workers_.for_each(2, readout_step_ns_ * batch.steps,
                      [&](std::size_t job) { job == 0 ? account(batch) : read(batch, reading); });
}

void Engine::read(Batch batch, const Reading& reading) {
    workers_.for_each(readouts_.size(), readout_step_ns_ * batch.steps, [&](std::size_t index) {
        const Readout& readout = readouts_[index];
        if (reading.trace != nullptr) {
            kernels_.read(readout, probe_tables_.data(), layout_, history_, batch, reading.trace, probes_);
        } else {
            kernels_.weigh(readout, probe_tables_.data(), layout_, history_, batch, reading.weights,
                           reading.means);
        }
    });
}

void Engine::account(Batch batch) {
    workers_.for_each(tallies_.size(), batch_ns(tallies_, batch),
                      [&](std::size_t tally) { kernels_.count(tallies_[tally], history_, batch, meter_); });
    std::array<StepLoad, Batch::longest> loads;
    kernels_.find_loads(tallies_, meter_.routes(), std::span(loads).first(batch.steps));
    for (std::uint32_t step = 0; step < batch.steps; ++step) {
        meter_.finish_step(loads[step], [this, slot = batch.first_slot + step] {
            history_.list_spikes(slot, spikes_);
            return std::span<const Spike>(spikes_);
        });
    }
}

void Engine::show(Batch batch) {
    for (std::uint32_t step = 0; sink_ && step < batch.steps; ++step) {
        history_.list_spikes(batch.first_slot + step, spikes_);
        sink_(meter_.steps() - batch.steps + step + 1, spikes_);
    }
}

nef::loihi::LifState Engine::state_of(std::uint32_t neuron) const {
    return neurons_.state_of(layout_.lanes.at(layout_.first_source(0) + neuron));
}

void Engine::archive(StateArchive& state) {
    encoder_.skip(std::exchange(unskipped_steps_, 0));
    encoder_.archive(state);
    paced_ = false;
    meter_.archive(state);
    history_.archive(state);
    neurons_.archive(state);
    for (LearnedWeights& weights : learned_) {
        weights.archive(state);
    }
}

} // namespace sspmap::emulator::loihi::tuned
