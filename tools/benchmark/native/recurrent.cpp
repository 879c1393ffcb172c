#include "tools/benchmark/native/recurrent.hpp"

#include "backends/loihi/configure.hpp"
#include "frontend/support/random.hpp"

namespace sspmap::benchmark {

backends::loihi::Image random_recurrent(int neurons, int fan_in) {
    constexpr int biases = 64;
    Random random(0, "recurrent");
    nef::Network network{.owners = {{"recurrent", {}}}};
    for (int bias = 0; bias < biases; ++bias) {
        network.designs.push_back(
            {.role = "neuron",
             .model = nef::LoihiLif{.current_decay = 800, .voltage_decay = 200, .threshold = 1000},
             .neurons = 1,
             .inputs = 1,
             .outputs = 1,
             .encoders = {1},
             .biases = {60.0 + bias},
             .decoders = {1}});
    }
    for (int neuron = 0; neuron < neurons; ++neuron) {
        nef::Signal input;
        for (int synapse = 0; synapse < fan_in; ++synapse) {
            const auto source = static_cast<nef::ChannelId>(random.below(neurons));
            const auto size = static_cast<double>(1 + random.below(20));
            input.push_back({.channel = source, .weight = random.below(2) == 0 ? size : -size});
        }
        network.ensembles.push_back({.design = static_cast<nef::DesignId>(random.below(biases)),
                                     .first_output = static_cast<nef::ChannelId>(neuron),
                                     .inputs = {input}});
    }
    return backends::loihi::configure(network, backends::loihi::Generation::Loihi1, 8);
}

} // namespace sspmap::benchmark
