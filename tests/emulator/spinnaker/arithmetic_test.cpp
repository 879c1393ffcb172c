#include <deque>
#include <numeric>

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include "tests/emulator/spinnaker/networks.hpp"

namespace sspmap::tests {
namespace {

/// FilteredNeuron's definition in floating point. Returns each probe's sum over the steps.
std::vector<double> reference_sums(const nef::Network& network, nef::ChannelId channels,
                                   const std::vector<double>& levels, int steps) {
    std::deque<std::vector<double>> past(8, std::vector<double>(channels));
    std::vector<std::vector<double>> filters;
    std::vector<std::vector<double>> voltages;
    for (const nef::Ensemble& ensemble : network.ensembles) {
        filters.emplace_back(network.designs[ensemble.design].inputs);
        voltages.emplace_back(network.designs[ensemble.design].neurons);
    }
    std::vector<double> sums(network.probes.size());
    for (int step = 0; step < steps; ++step) {
        std::vector<double> now = levels;
        now.resize(channels);
        for (std::size_t index = 0; index < network.ensembles.size(); ++index) {
            const nef::Ensemble& ensemble = network.ensembles[index];
            const nef::Design& design = network.designs[ensemble.design];
            const auto& model = std::get<nef::FilteredNeuron>(design.model);
            for (std::size_t input = 0; input < design.inputs; ++input) {
                filters[index][input] *= model.pole;
                for (const nef::Term& term : ensemble.inputs[input]) {
                    filters[index][input] += term.weight * past[term.delay_steps][term.channel];
                }
            }
            for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
                double& voltage = voltages[index][neuron];
                const double drive = std::inner_product(filters[index].begin(), filters[index].end(),
                                                        design.encoders.data() + neuron * design.inputs, 0.0);
                voltage = std::max(0.0, model.retention * voltage + drive + design.biases[neuron]);
                if (voltage >= 1) {
                    voltage = model.resets_to_zero ? 0 : std::min(voltage - 1, 1.0);
                    for (std::size_t output = 0; output < design.outputs; ++output) {
                        now[ensemble.first_output + output] +=
                            design.decoders[output * design.neurons + neuron];
                    }
                }
            }
        }
        for (std::size_t probe = 0; probe < sums.size(); ++probe) {
            sums[probe] += now[network.probes[probe]];
        }
        past.push_front(now);
        past.pop_back();
    }
    return sums;
}

double mean(const std::vector<float>& trace, std::size_t probe = 0, std::size_t probes = 1) {
    double sum = 0;
    for (std::size_t index = probe; index < trace.size(); index += probes) {
        sum += trace[index];
    }
    return sum * static_cast<double>(probes) / static_cast<double>(trace.size());
}

} // namespace

TEST_CASE("fixed point follows the floating-point neuron") {
    NetworkMaker maker(3);
    const nef::DesignId first = maker.random_design(37, 3, 2);
    const nef::DesignId leaky = maker.random_design(21, 2, 1, {0.9, 0.95, true, 8});
    for (int index = 0; index < 20; ++index) {
        maker.probed(maker.ensemble(first, {maker.random_signal(2, 0, 3), maker.random_signal(1, 0, 3), {}}) +
                     1);
    }
    const nef::ChannelId layer_end = maker.channels;
    for (int index = 0; index < 10; ++index) {
        nef::Signal dense;
        for (nef::ChannelId channel = 0; channel < layer_end; ++channel) {
            dense.push_back(
                {channel, 0, maker.random.below(10) == 0 ? 0 : maker.random.uniform(-0.05, 0.05)});
        }
        maker.probed(maker.ensemble(leaky, {dense, maker.random_signal(3, 0, layer_end, 7)}));
    }
    const int steps = 4000;
    const std::vector<double> levels{0.7, -0.9, 0.3};
    const std::vector<double> expected = reference_sums(maker.network, maker.channels, levels, steps);
    const std::vector<float> trace = trace_of(*emulate(maker.network), expected.size(), levels, steps);
    CHECK(*std::ranges::max_element(expected) > 0.05 * steps);
    for (std::size_t probe = 0; probe < expected.size(); ++probe) {
        CHECK(std::abs(mean(trace, probe, expected.size()) - expected[probe] / steps) < 5e-4);
    }
}

TEST_CASE("an impulse arrives after one step and the term's delay") {
    for (std::uint32_t delay = 0; delay <= 7; ++delay) {
        NetworkMaker maker(1);
        const nef::DesignId relay = maker.relay_design();
        const nef::ChannelId first = maker.ensemble(relay, {{{0, delay, 1.01}}});
        maker.probed(maker.ensemble(relay, {{{first, 7 - delay / 2, -1.01}}}));
        const auto chip = emulate(maker.network);
        (void)trace_of(*chip, 1, {1}, 1);
        std::vector<float> expected(20);
        expected[1 + delay + 7 - delay / 2] = -1;
        CHECK(trace_of(*chip, 1, {0}, 20) == expected);
    }
}

TEST_CASE("a memory adds up a ten-millionth of its bound a step, and holds it, alike in both signs") {
    NetworkMaker maker(2);
    const nef::DesignId memory = maker.relay_design(1);
    maker.probed(maker.ensemble(memory, {{{0, 0, 1e-7}, {1, 0, 0.1}}}));
    maker.probed(maker.ensemble(memory, {{{0, 0, -1e-7}, {1, 0, -0.1}}}));
    const auto chip = emulate(maker.network);
    chip->advance(std::vector{1.0, 0.0}, 500'000, {});
    const std::vector<float> early = trace_of(*chip, 2, {0, 0}, 20'000);
    chip->advance(std::vector{0.0, 0.0}, 60'000, {});
    const std::vector<float> late = trace_of(*chip, 2, {0, 0}, 20'000);
    CHECK(std::abs(mean(early, 0, 2) - 0.05) < 1e-4);
    CHECK(std::abs(mean(late, 0, 2) - 0.05) < 1e-4);
    CHECK(mean(late, 0, 2) == -mean(late, 1, 2));
}

TEST_CASE("an input past its range saturates, and is counted against its node") {
    NetworkMaker maker(1);
    maker.probed(maker.ensemble(maker.relay_design(), {{{0, 0, 0.5}}}, 0));
    maker.probed(maker.ensemble(maker.relay_design(1), {{{0, 0, -10}}}, 1));
    const auto chip = emulate(maker.network);
    const std::vector<float> trace = trace_of(*chip, 2, {1}, 101);
    CHECK(mean(trace, 1, 2) == doctest::Approx(-100.0 / 101));
    CHECK(chip->usage().owners[0].overflows == 0);
    CHECK(chip->usage().owners[1].overflows == 100);
}

TEST_CASE("narrow weights lose accuracy") {
    const nef::Network network = binding_network(4);
    const auto error = [&](int bits) {
        const std::vector<double> levels(16, 0.5);
        const auto chip = emulate(backends::spinnaker::configure(network, {}, bits));
        return std::abs(mean(trace_of(*chip, 8, levels, 4000), 0, 8) -
                        reference_sums(network, 24, levels, 4000)[0] / 4000);
    };
    CHECK(error(3) > 10 * error(8));
}

TEST_CASE("a learned weight is delivered, and then moves by the teacher of the step before") {
    NetworkMaker maker(2);
    const nef::DesignId relay = maker.relay_design();
    const nef::ChannelId pre = maker.ensemble(relay, {{{0, 0, 1.01}}});
    const nef::ChannelId teacher = maker.ensemble(relay, {{{1, 0, 1.01}}});
    maker.probed(maker.ensemble(relay, {{}}));
    maker.network.learned.push_back({.pre = {pre}, .rows = {{2, 0, teacher}}, .unit = 1.0 / 200});
    const auto chip = emulate(maker.network);
    const auto weight_after = [&](std::vector<double> first, std::vector<double> second) {
        chip->advance(first, 1, {});
        chip->advance(second, 1, {});
        chip->advance(std::vector{0.0, 0.0}, 4, {});
        return int{chip->learned_weights(0).at(0)};
    };
    CHECK(weight_after({1, 1}, {0, 0}) == 0);
    CHECK(weight_after({0, 1}, {1, 0}) == 1);
    chip->advance(std::vector{1.0, -1.0}, 300, {});
    CHECK(weight_after({0, 0}, {0, 0}) == -127);
    chip->set_learned_weights(0, std::vector<std::int8_t>{50});
    CHECK(mean(trace_of(*chip, 1, {1, 0}, 1000)) == doctest::Approx(0.25).epsilon(0.005));
}

/// Many ensembles in the shapes of products, with and without a leak. Those with one saturate.
static nef::Network product_network() {
    NetworkMaker maker(3);
    for (const nef::DesignId design :
         {maker.random_design(53, 4, 2),
          maker.random_design(22, 2, 1, {.pole = 1, .retention = 0.9, .input_bound = 0.5})}) {
        for (int index = 0; index < 37; ++index) {
            std::vector<nef::Signal> inputs(maker.network.designs[design].inputs);
            std::ranges::generate(inputs, [&] { return maker.random_signal(2, 0, 3); });
            maker.ensemble(design, inputs);
        }
    }
    for (nef::ChannelId channel = 3; channel < maker.channels; ++channel) {
        maker.probed(channel);
    }
    nef::LearnedConnection learned{.rows = {{0, 0, 0}, {1, 1, 1}, {2, 0, {}}}, .unit = 0.0001};
    for (nef::ChannelId channel = 0; channel < 41; ++channel) {
        learned.pre.push_back(channel);
    }
    maker.network.learned.push_back(learned);
    return maker.network;
}

TEST_CASE("every instruction set gives the same trace and spikes") {
    nef::Network network;
    SUBCASE("tangled") {
        network = tangled_network(5, 60, 150);
    }
    SUBCASE("products") {
        network = product_network();
    }
    const auto image = backends::spinnaker::configure(network, {}, 8);
    const auto first = emulate(image);
    const std::vector<float> expected = seeded_trace(*first, network, 4, 50);
    CHECK(first->usage().overflows > 0);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        const auto chip = emulate(image);
        CHECK(seeded_trace(*chip, network, 4, 50) == expected);
        CHECK(chip->usage() == first->usage());
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("a restored emulator goes on as the saved one does, and its spikes are those that it counts") {
    const nef::Network network = tangled_network(6, 200, 6000);
    const auto image = backends::spinnaker::configure(network, {}, 8);
    const auto saved = emulate(image);
    std::vector<std::int64_t> spikes(2);
    saved->watch_spikes([&](std::int64_t, std::span<const emulator::Spike> seen) {
        for (const emulator::Spike& spike : seen) {
            ++spikes[saved->owner_of(spike.neuron)];
        }
    });
    (void)seeded_trace(*saved, network, 3, 11);
    StateArchive saving;
    saved->archive(saving);
    const auto restored = emulate(image);
    StateArchive restoring(saving.saved());
    restored->archive(restoring);
    CHECK(seeded_trace(*restored, network, 2, 20) == seeded_trace(*saved, network, 2, 20));
    CHECK(restored->usage() == saved->usage());
    CHECK(spikes[0] == saved->usage().owners[0].spikes);
    CHECK(spikes[1] == saved->usage().owners[1].spikes);
}

} // namespace sspmap::tests
