#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "backends/loihi/line_encoder.hpp"
#include "backends/loihi/probe_reader.hpp"
#include "emulator/loihi/emulator.hpp"
#include "emulator/loihi/graded_arithmetic.hpp"
#include "emulator/loihi/learned_weights.hpp"
#include "emulator/loihi/meter.hpp"

namespace sspmap::emulator::loihi {
namespace {

using namespace backends::loihi;

/// Takes one neuron and one synapse at a time. In a step, the host's sources send; each neuron takes the
/// input that is due and may send; then all that was sent is added to the inputs of later steps.
class Reference final : public LoihiChip {
public:
    explicit Reference(const Image& image)
        : image_(image), encoder_(image), meter_(image, {}),
          learned_(image.learned.begin(), image.learned.end()), first_neuron_(count_host_sources(image)) {
        for (const Core& core : image.cores) {
            states_.resize(states_.size() + core.neurons.size());
            for (const SynapseRun& run : core.runs) {
                slots_ = std::max<std::size_t>(slots_, run.delay_steps + 1);
            }
        }
        inputs_.resize(slots_ * states_.size());
        sent_.resize(first_neuron_ + states_.size());
    }

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        const std::size_t probes = image_.probes.scales.size();
        require_room_for_trace(trace, steps, probes);
        encoder_.hold(levels);
        for (int step = 0; step < steps; ++step) {
            const std::vector<std::int32_t> sent_before = sent_;
            encoder_.step(sent_);
            update_neurons();
            deliver();
            learn(sent_before);
            measure();
            if (!trace.empty()) {
                read_probes(image_.probes, sent_, trace.subspan(step * probes, probes));
            }
            if (sink_) {
                sink_(meter_.steps(), spikes());
            }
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
        state.array(states_);
        state.array(inputs_);
        state.array(sent_);
        for (LearnedWeights& weights : learned_) {
            weights.archive(state);
        }
    }

    [[nodiscard]] Usage usage() const override { return meter_.usage(); }
    void watch_spikes(SpikeSink sink) override { sink_ = std::move(sink); }

    [[nodiscard]] std::uint32_t owner_of(std::uint32_t neuron) const override {
        return meter_.routes().of(first_neuron_ + neuron).owner;
    }

    [[nodiscard]] nef::loihi::LifState state_of(std::uint32_t neuron) const override {
        return states_.at(neuron);
    }

private:
    using Ports = std::array<std::int32_t, 2>;

    /// A neuron's input, `steps_ahead` after the step under way.
    Ports& input(std::size_t steps_ahead, std::size_t neuron) {
        return inputs_[(meter_.steps() + steps_ahead) % slots_ * states_.size() + neuron];
    }

    void update_neurons() {
        std::size_t index = 0;
        for (const Core& core : image_.cores) {
            for (const Neuron& neuron : core.neurons) {
                if (update(core, neuron, index)) {
                    meter_.count_overflow(first_neuron_ + index);
                }
                ++index;
            }
        }
    }

    /// Returns whether the neuron overflowed.
    bool update(const Core& core, const Neuron& neuron, std::size_t index) {
        const Ports ports = std::exchange(input(0, index), {});
        const Profile& profile = core.profiles[neuron.profile];
        if (profile.kind != NeuronKind::Lif) {
            const GradedOutcome outcome = step_graded(profile, ports[0], ports[1]);
            sent_[first_neuron_ + index] = outcome.payload;
            return outcome.overflowed;
        }
        const nef::LoihiLif lif{profile.current_decay, profile.voltage_decay,
                                core.thresholds[neuron.threshold]};
        const auto outcome = nef::loihi::step(states_[index], lif, ports[0],
                                              neuron.bias_mantissa * (1 << neuron.bias_exponent));
        sent_[first_neuron_ + index] = outcome.spiked ? 1 : 0;
        return outcome.overflowed;
    }

    void deliver() {
        std::size_t first = 0;
        for (const Core& core : image_.cores) {
            for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
                const std::int32_t message = sent_[core.axon_sources[axon]];
                for (auto at = core.axon_first_runs[axon];
                     message != 0 && at < core.axon_first_runs[axon + 1]; ++at) {
                    deliver_run(core.runs[at], core.formats[core.runs[at].format], first, message);
                }
            }
            first += core.neurons.size();
        }
    }

    void deliver_run(const SynapseRun& run, const SynapseFormat& format, std::size_t first_of_core,
                     std::int64_t message) {
        for (std::size_t at = 0; at < run.length; ++at) {
            std::int32_t& sum = input(1 + run.delay_steps, first_of_core + run.first_neuron + at)[run.port];
            sum = wrap32(sum + ((message * image_.mantissas[run.first_mantissa + at]) << format.exponent));
        }
    }

    void learn(std::span<const std::int32_t> sent_before) {
        const auto taught = [&](SourceId teacher) {
            return teacher != no_source && sent_before[teacher] != 0 ? 1 : 0;
        };
        for (LearnedWeights& weights : learned_) {
            const LearnedBlock& block = weights.block();
            std::vector<std::uint32_t> fired;
            for (std::uint32_t pre = 0; pre < block.pre.size(); ++pre) {
                if (sent_[block.pre[pre]] != 0) {
                    fired.push_back(pre);
                }
            }
            for (std::size_t index = 0; index < block.post.size(); ++index) {
                const LearnedBlock::Post& post = block.post[index];
                std::int32_t& sum = input(1, post.neuron - first_neuron_)[0];
                sum = wrap32(sum +
                             weights.deliver_and_learn(index, fired, taught(post.up) - taught(post.down)));
            }
        }
    }

    void measure() {
        const Routes& routes = meter_.routes();
        std::vector<Ticks> ticks(routes.idle_ticks().begin(), routes.idle_ticks().end());

        for (SourceId source = 0; source < sent_.size(); ++source) {
            if (sent_[source] == 0) {
                continue;
            }
            ++meter_.spikes_by_route()[routes.id_of(source)];
            for (const Charge& charge : routes.of(source).charges) {
                ticks[charge.counter] += charge.ticks;
            }
        }
        const std::size_t host = routes.cores() * Pipelines;
        StepLoad load{.messages_from_host = ticks[host + HostSending],
                      .messages_to_host = ticks[host + HostReceiving]};
        for (std::size_t first = 0; first < host; first += Pipelines) {
            const Ticks* own = &ticks[first];
            load.between_cores = std::max({load.between_cores, own[Sending], own[Receiving]});
            load.with_host = std::max(
                {load.with_host, own[Sending] + own[HostSending], own[Receiving] + own[HostReceiving]});
        }
        const std::vector<Spike> fired = spikes();
        meter_.finish_step(load, [&] { return std::span(fired); });
    }

    [[nodiscard]] std::vector<Spike> spikes() const {
        std::vector<Spike> spikes;
        for (std::uint32_t neuron = 0; neuron < states_.size(); ++neuron) {
            if (const std::int32_t payload = sent_[first_neuron_ + neuron]; payload != 0) {
                spikes.push_back({neuron, payload});
            }
        }
        return spikes;
    }

    Image image_;
    LineEncoder encoder_;
    Meter meter_;
    std::vector<LearnedWeights> learned_;
    SourceId first_neuron_ = 0;
    std::size_t slots_ = 1;
    std::vector<nef::loihi::LifState> states_;
    std::vector<Ports> inputs_;      ///< [step modulo slots_][neuron]
    std::vector<std::int32_t> sent_; ///< by source, in the latest step
    SpikeSink sink_;
};

} // namespace

std::unique_ptr<LoihiChip> make_reference(const Image& image) {
    return std::make_unique<Reference>(image);
}

} // namespace sspmap::emulator::loihi
