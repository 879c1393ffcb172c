#include "emulator/loihi/tuned/neurons.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <string_view>
#include <unordered_map>

#include "emulator/loihi/graded_arithmetic.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

using namespace backends::loihi;
using nef::loihi::decay_unit;
using nef::loihi::input_scale;
using nef::loihi::LifState;
using nef::loihi::state_limit;

/// Stands for a wide current. Unless the decay forgets it all, it sends the next step to the integer update.
constexpr float wide_mark = 0x1p60F;

class RowPool {
public:
    explicit RowPool(std::vector<ParameterRow>& rows) : rows_(rows) {}

    std::uint32_t place_of(const ParameterRow& row) {
        const auto [known, fresh] =
            places_.try_emplace(std::hash<std::string_view>()(bytes(row)), rows_.size());
        if (!fresh && bytes(rows_[known->second]) == bytes(row)) {
            return known->second;
        }
        rows_.push_back(row);
        return rows_.size() - 1;
    }

private:
    static std::string_view bytes(const ParameterRow& row) {
        return {reinterpret_cast<const char*>(row.lanes.data()), sizeof row.lanes};
    }

    std::vector<ParameterRow>& rows_;
    std::unordered_map<std::size_t, std::uint32_t> places_; ///< by hash
};

/// The sum of each neuron's synapses to itself.
std::vector<std::int32_t> self_weights(const Image& image, const Core& core, SourceId first_source) {
    std::vector<std::int32_t> weights(core.neurons.size());
    for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
        for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
            const SynapseRun& run = core.runs[at];
            if (is_self_synapse(core, run, core.axon_sources[axon] - first_source)) {
                const std::int64_t mantissa = image.mantissas[run.first_mantissa];
                weights[run.first_neuron] =
                    wrap32(weights[run.first_neuron] + (mantissa << core.formats[run.format].exponent));
            }
        }
    }
    return weights;
}

WordParameters describe_word(const Core& core, std::size_t first, const Word& word,
                             std::span<const std::int32_t> self_weights, RowPool& pool) {
    ParameterRow current_kept, voltage_kept, bias, threshold, self_weight, kind, shift;
    Bits lif_lanes = 0;
    for (std::size_t lane = 0; lane < word.sources; ++lane) {
        const Neuron& neuron = core.neurons[first + lane];
        const Profile& profile = core.profiles[neuron.profile];
        if (profile.kind != NeuronKind::Lif) {
            kind.lanes[lane] = std::bit_cast<float>(static_cast<std::int32_t>(profile.kind));
            shift.lanes[lane] =
                std::bit_cast<float>(profile.kind == NeuronKind::GradedProduct ? profile.shift : 0);
            continue;
        }
        lif_lanes |= bit_of(lane);
        current_kept.lanes[lane] = static_cast<float>(decay_unit - 1 - profile.current_decay) / decay_unit;
        voltage_kept.lanes[lane] = static_cast<float>(decay_unit - profile.voltage_decay) / decay_unit;
        bias.lanes[lane] = static_cast<float>(neuron.bias_mantissa * (1 << neuron.bias_exponent));
        threshold.lanes[lane] = static_cast<float>(core.thresholds[neuron.threshold] * input_scale);
        self_weight.lanes[lane] = std::bit_cast<float>(self_weights[first + lane]);
    }
    return {pool.place_of(current_kept),
            pool.place_of(voltage_kept),
            pool.place_of(bias),
            pool.place_of(threshold),
            pool.place_of(self_weight),
            word.graded() ? pool.place_of(kind) : 0,
            word.graded() ? pool.place_of(shift) : 0,
            lif_lanes};
}

} // namespace

Neurons::Neurons(const Image& image, const Layout& layout, Meter& meter)
    : layout_(layout), meter_(meter), parameters_(layout.host_words()), states_(layout.words.size()),
      wide_currents_(layout.words.size()) {
    RowPool pool(rows_);
    bool second_ports = layout.graded_words > 0;
    for (std::size_t index = 0; index < image.cores.size(); ++index) {
        const Core& core = image.cores[index];
        const std::vector<std::int32_t> weights =
            self_weights(image, core, meter.routes().first_source(index));
        for (std::size_t first = 0; first < core.neurons.size(); first += word_lanes) {
            parameters_.push_back(
                describe_word(core, first, layout.words[parameters_.size()], weights, pool));
        }
        second_ports = second_ports || std::ranges::any_of(core.runs, &SynapseRun::port);
    }
    inputs_.resize(layout.lane_count() * (second_ports ? 2 : 1));
}

Bits Neurons::update_exactly(std::size_t word, std::uint32_t first_lane) {
    const WordParameters& own = parameters_[word];
    Bits spikes = 0;
    Bits overflows = 0;
    for (Bits left = own.lif_lanes >> first_lane << first_lane; left != 0; left &= left - 1) {
        const std::uint32_t at = std::countr_zero(left);
        const Lane lane = word * word_lanes + at;
        const nef::LoihiLif lif{static_cast<int>(decay_unit - 1 - row(own.current_kept)[at] * decay_unit),
                                static_cast<int>(decay_unit - row(own.voltage_kept)[at] * decay_unit),
                                static_cast<int>(row(own.threshold)[at] / input_scale)};
        LifState state = state_of(lane);
        const auto outcome = nef::loihi::step(state, lif, inputs_[lane], static_cast<int>(row(own.bias)[at]));
        set_state(lane, state);
        inputs_[lane] = outcome.spiked ? std::bit_cast<std::int32_t>(row(own.self_weight)[at]) : 0;
        spikes |= outcome.spiked ? bit_of(lane) : 0;
        overflows |= outcome.overflowed ? bit_of(lane) : 0;
    }
    count_overflows(word, overflows);
    return spikes;
}

void Neurons::count_overflows(std::size_t word, Bits lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
        meter_.count_overflow(layout_.words[word].first_source + std::countr_zero(lanes));
    }
}

LifState Neurons::state_of(Lane lane) const {
    const WordState& state = states_[lane / word_lanes];
    const std::uint32_t at = lane % word_lanes;
    const bool wide = state.currents[at] == wide_mark;
    return {wide ? (*wide_currents_[lane / word_lanes])[at] : static_cast<std::int32_t>(state.currents[at]),
            static_cast<std::int32_t>(state.voltages[at])};
}

void Neurons::set_state(Lane lane, LifState state) {
    const std::uint32_t word = lane / word_lanes;
    const std::uint32_t at = lane % word_lanes;
    const bool wide = state.current > state_limit || state.current < -state_limit;
    states_[word].currents[at] = wide ? wide_mark : static_cast<float>(state.current);
    states_[word].voltages[at] = static_cast<float>(state.voltage);
    if (wide) {
        if (!wide_currents_[word]) {
            wide_currents_[word] = std::make_unique<WideCurrents>();
        }
        (*wide_currents_[word])[at] = state.current;
    }
}

void Neurons::archive(StateArchive& state) {
    for (std::size_t word = layout_.host_words(); word < layout_.words.size(); ++word) {
        for (Bits left = parameters_[word].lif_lanes; left != 0; left &= left - 1) {
            const Lane lane = word * word_lanes + std::countr_zero(left);
            LifState lif = state_of(lane);
            state.field(lif);
            state.field(inputs_[lane]);
            StateArchive::require(lif.voltage > -state_limit && lif.voltage < state_limit);
            set_state(lane, lif);
        }
        // Learned synapses may have added to a graded neuron's input.
        for (Lane lane = word * word_lanes; lane < word * word_lanes + layout_.words[word].sources; ++lane) {
            if ((parameters_[word].lif_lanes & bit_of(lane)) == 0) {
                state.field(inputs_[lane]);
            }
        }
    }
}

} // namespace sspmap::emulator::loihi::tuned
