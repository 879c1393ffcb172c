#include "nef/fabric/loihi.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "nef/neurons/loihi_arithmetic.hpp"

namespace sspmap::nef {
namespace {

/// The charge of one spike. A current that holds it leaks exactly 1 a step, so the leak can be cancelled.
constexpr double spike_charge = loihi::decay_unit;
constexpr double after_leak = (spike_charge - 1) / spike_charge;
constexpr int forget_at_once = loihi::decay_unit - 1;
/// Biases reach only far enough to give one threshold this many firing levels.
constexpr int levels_per_threshold = 4;
/// The longest delay, and the step that every connection takes.
constexpr int ring_steps = 62;
constexpr double ring_fill = 0.86;
constexpr int largest_ratio = 16001;

/// On and off neurons for some levels of a bank: level n fires when the charge is past n + 1/2 spikes.
Design level_design(LoihiLif neuron, double charge, int first_level, int levels) {
    Design design{
        .model = neuron, .neurons = 2 * static_cast<std::size_t>(levels), .inputs = 1, .outputs = 1};
    std::vector<double> firing_levels;
    for (const double sign : {1.0, -1.0}) {
        for (int level = first_level; level < first_level + levels; ++level) {
            design.encoders.push_back(sign * charge);
            design.decoders.push_back(sign);
            firing_levels.push_back((level + 0.5) * charge);
        }
    }
    set_firing_levels(design, firing_levels);
    return design;
}

} // namespace

Fabric::ProductStyle LoihiFabric::style_of(const unit::Product& product) const {
    if (!product.pulsed) {
        return {16, 1.3};
    }
    return {std::max(gap_steps() / 4.0, 3.0), product.from_host ? 1.4 : 1.7};
}

/// All the neurons hold the same charge, since all hear the same input and each other's spikes. Nothing is
/// lost at a spike, so the count of spikes follows the sum of the input to within a half.
Fabric::Block LoihiFabric::charge_bank(int levels, double charge, const std::string& role,
                                       const std::vector<int>& delays) {
    const bool keeps = !delays.empty();
    const int part_levels = levels_per_threshold * static_cast<int>(spike_charge / charge);
    std::vector<EnsembleId> parts;
    Signal spikes;
    for (int first = 0; first < levels; first += part_levels) {
        const int count = std::min(part_levels, levels - first);
        parts.push_back(wiring_.add(wiring_.design(role, {1.0 * first, 1.0 * count, charge}, [&] {
            Design design = level_design({0, forget_at_once}, charge, first, count);
            design.wide_weights = has_wide_weights() || keeps;
            return design;
        })));
        spikes = spikes + wiring_.output(parts.back());
    }
    for (const EnsembleId part : parts) {
        wiring_.loop(part, -(keeps ? after_leak : 1) * spikes);
        for (const int delay : delays) {
            wiring_.loop(part, 1.0 / static_cast<double>(delays.size()) * spikes,
                         static_cast<std::uint32_t>(delay - 1));
        }
    }
    return {{spikes}, [=, this](std::vector<Signal> inputs) {
                const Signal input = for_neurons(std::move(inputs[0]), charge, levels);
                for (const EnsembleId part : parts) {
                    wiring_.feed(part, {input}, 0, 1);
                }
            }};
}

/// More levels get a smaller charge, which leaves room for longer bursts.
Fabric::Block LoihiFabric::bank(int levels, const std::string& role) {
    return charge_bank(levels, spike_charge / std::bit_ceil(static_cast<unsigned>(levels)), role, {});
}

Fabric::Block LoihiFabric::rails() {
    const EnsembleId ensemble = wiring_.add(wiring_.design("matrix column", {}, [&] {
        Design design = level_design({0, forget_at_once}, spike_charge, 0, 1);
        design.outputs = 2;
        design.decoders = {1, 0, 0, 1};
        design.wide_weights = has_wide_weights();
        return design;
    }));
    wiring_.loop(ensemble, -1 * wiring_.output(ensemble, 0) + wiring_.output(ensemble, 1));
    return {{wiring_.output(ensemble, 0), wiring_.output(ensemble, 1)},
            [=, this](std::vector<Signal> inputs) {
                wiring_.feed(ensemble, {for_neurons(std::move(inputs[0]), spike_charge, 1)}, 0, 1);
            }};
}

/// Spreading the input over one period of the memories leaves its mean. The taps' weights are whole numbers
/// with the right total.
Fabric::Block LoihiFabric::place(const unit::Relay& relay, const Grade& grade) {
    if (!relay.evens) {
        return Fabric::place(relay, grade);
    }
    const Block neurons = bank(grade.levels, "relay");
    const auto ensemble = static_cast<EnsembleId>(wiring_.network.ensembles.size() - 1);
    const double spikes = fill * grade.levels;
    return {{1 / spikes * neurons.outputs[0]}, [=, this](std::vector<Signal> inputs) {
                const double charge = spike_charge / grade.levels;
                for (const Term& term : inputs[0]) {
                    const auto total = [&](std::uint32_t taps) {
                        return std::round(term.weight * spikes * charge * taps / ring_steps);
                    };
                    for (std::uint32_t delay = 0; delay < ring_steps; ++delay) {
                        wiring_.loop(ensemble,
                                     {{term.channel, 0, (total(delay + 1) - total(delay)) / charge}}, delay);
                    }
                }
                const Pace before = wiring_.pace(inputs[0]);
                wiring_.pin(neurons.outputs[0], {before.depth + 1, before.lag_steps + ring_steps / 2.0,
                                                 before.settle_steps + ring_steps});
            }};
}

/// Neurons with no memory, which reach their level only with the gate's help.
Fabric::Block LoihiFabric::sluice(int levels) {
    const EnsembleId ensemble = wiring_.add(wiring_.design("gate", {1.0 * levels}, [&] {
        constexpr double charge = 128;
        const double help = 2 * charge * levels;
        Design design = level_design({forget_at_once, forget_at_once}, charge, 0, levels);
        const std::vector<double> on_spikes = std::exchange(design.encoders, {});
        for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
            design.encoders.insert(design.encoders.end(), {on_spikes[neuron], help});
            design.biases[neuron] -= help;
        }
        design.inputs = 2;
        design.wide_weights = true;
        return design;
    }));
    return {{wiring_.output(ensemble)},
            [=, this](std::vector<Signal> inputs) { wiring_.feed(ensemble, std::move(inputs)); }};
}

/// Sends one spike for every `ratio` that it gets, an odd number. It counts in the voltage, which does not
/// leak, and at most one spike comes in a step, so the reset to zero loses nothing.
Fabric::Block LoihiFabric::divider(int ratio) {
    const EnsembleId ensemble = wiring_.add(wiring_.design("counter", {1.0 * ratio}, [&] {
        const double past_half = ratio + 1;
        return Design{.model = LoihiLif{forget_at_once, 0, ratio},
                      .neurons = 2,
                      .inputs = 1,
                      .outputs = 1,
                      .encoders = {2, -2},
                      .biases = {0, 0},
                      .self_weights = {past_half, past_half},
                      .decoders = {1, -1},
                      .wide_weights = true};
    }));
    wiring_.loop(ensemble, -ratio * wiring_.output(ensemble));
    return {{wiring_.output(ensemble)},
            [=, this](std::vector<Signal> inputs) { wiring_.feed(ensemble, std::move(inputs)); }};
}

LoihiFabric::Ring LoihiFabric::ring_for(const unit::Memory& memory, int levels) const {
    const double most_counted = fill * memory.capacity * hold_steps();
    const double spikes = std::min(ring_fill * ring_steps * levels, most_counted);
    const int ratio = static_cast<int>(std::min(most_counted / spikes, 1.0 * largest_ratio));
    return {spikes, ratio - 1 + ratio % 2};
}

Grades LoihiFabric::list_grades(const unit::Memory& memory) {
    Grades grades;
    for (const int levels : {1, 2, 3, 4, 6, 8, 12, 16}) {
        const double quantum = 1 / ring_for(memory, levels).spikes;
        grades.push_back({.cost = 8.0 + 4 * levels,
                          .error = {.rounding = quantum * quantum / 12 + weight_variance()},
                          .levels = levels});
    }
    return grades;
}

/// The value is the number of spikes that circle in a delay line. Only whole spikes enter and each comes
/// back whole, so it cannot drift.
Fabric::Block LoihiFabric::place(const unit::Memory& memory, const Grade& grade) {
    const Ring size = ring_for(memory, grade.levels);
    const Block counted = bank(1, "counter");
    const Block divided = divider(size.ratio);
    const Block ring = charge_bank(grade.levels, spike_charge, "memory", {ring_steps});
    period_steps_ = ring_steps;
    const double spikes_per_step = size.ratio * size.spikes / (memory.capacity * hold_steps());
    return {{ring_steps / size.spikes * ring.outputs[0]}, [=, this](std::vector<Signal> inputs) {
                counted.connect({spikes_per_step * inputs[0]});
                divided.connect({counted.outputs[0]});
                ring.connect({divided.outputs[0]});
                // A spike that meets a full slot waits for the next gap.
                wiring_.pin(ring.outputs[0],
                            {.settle_steps = wiring_.pace(ring.outputs[0]).depth + 8, .aligned = false});
            }};
}

LoihiFabric::Loop LoihiFabric::loop_for(const unit::Flow& flow, int levels) const {
    // The loop's echo must be over before the state has changed much. With few neurons, coarse steps in the
    // state are the greater harm, and more taps make them finer.
    const bool few = flow.neurons > 0 && levels <= 8;
    // New charge queues until it has spread over the taps, so a fast flow with many would overflow.
    const double pace = std::max({flow.stiffness, flow.per_row ? 0 : flow.speed, 1e-9});
    const double longest = (few ? 2.4 : 1.2) / per_step(flow, pace);
    const int taps = static_cast<int>(std::exp2(std::clamp(std::floor(std::log2(longest)), 1.0, 5.0)));
    const double spikes = levels * (taps + 1) / 2.0 / flow.reach;
    // One spike from the gate should be worth no more than half of one in the loop.
    const double gate_levels = std::ceil(2 * spikes * per_step(flow, flow.speed) / fill);
    return {taps, spikes, static_cast<int>(std::clamp(gate_levels, 1.0, 1.0 * levels))};
}

Grades LoihiFabric::list_grades(const unit::Flow& flow) {
    Grades grades;
    for (const int levels : {1, 2, 3, 4, 6, 8, 12, 16}) {
        const Loop loop = loop_for(flow, levels);
        grades.push_back({.cost = 2.0 * (2 * levels + 4 * loop.gate_levels),
                          // Half a spike stays behind in the charge, and its leak makes the state wander.
                          .error = {.rounding = std::pow(0.7 / loop.spikes, 2) + weight_variance(),
                                    .spike_power = std::pow(flow.reach / levels, 2)},
                          .levels = levels});
    }
    return within_count(std::move(grades), flow.neurons);
}

/// The value is charge that circles through many delays. Unlike a single delay, they damp every ripple, so
/// feedback cannot make it grow.
Fabric::Block LoihiFabric::place(const unit::Flow& flow, const Grade& grade) {
    const Loop size = loop_for(flow, grade.levels);
    std::vector<int> delays(static_cast<std::size_t>(size.taps));
    std::iota(delays.begin(), delays.end(), 1);
    // The gate's weights are the system's coefficients, and the full charge makes them as fine as can be.
    const Block gate = gated(charge_bank(size.gate_levels, spike_charge, "gate", {}), size.gate_levels);
    const Block loop = charge_bank(grade.levels, spike_charge, "integrator", delays);

    // The gate's weight must be a whole number, so the gate's own scale takes up the rest.
    const double top_charge = spike_charge * size.spikes * per_step(flow, flow.speed);
    const double gate_charge = std::ceil(top_charge / (fill * size.gate_levels));
    const double gate_spikes = top_charge / gate_charge;

    // New charge shows at once, before it has spread over the delays, which puts the output ahead.
    const double mean_delay = (size.taps + 1) / 2.0;
    const double lead_steps = (2 * size.taps + 1) / 6.0;
    return {flow_outputs(flow, mean_delay / size.spikes * loop.outputs[0], 1 / gate_spikes * gate.outputs[0],
                         3 - lead_steps),
            [=](std::vector<Signal> inputs) {
                gate.connect({gate_spikes * inputs[0], inputs[1]});
                loop.connect({gate_charge / spike_charge * gate.outputs[0] +
                              flow.start * size.spikes / start_steps * inputs[2]});
            }};
}

} // namespace sspmap::nef
