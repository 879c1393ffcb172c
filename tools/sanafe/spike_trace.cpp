// sspmap-spike-trace DIR STEPS
// Runs a compiled Loihi configuration on random input, and prints the JSON that compare.py replays: the
// placement, the synapses between neurons, each step's spikes, and what the emulator says that they cost.

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "backends/loihi/files.hpp"
#include "backends/loihi/line_encoder.hpp"
#include "emulator/loihi/emulator.hpp"
#include "frontend/support/random.hpp"

namespace {

using namespace sspmap;
using backends::loihi::Image;
using nlohmann::json;

constexpr int steps_per_input = 50;

void require_comparable(const Image& image, const std::string& folder) {
    const bool one_chip =
        std::ranges::all_of(image.cores, [](const auto& core) { return core.place.chip == 0; });
    if (image.generation != backends::loihi::Generation::Loihi1 || !one_chip || !image.learned.empty()) {
        throw UserError({folder}, "SANA-FE describes one Loihi 1 chip, with no learning",
                        "compile a model that fits that, with `--target loihi`");
    }
}

/// A run is the sending neuron, the first receiving neuron of the core, and the number of synapses.
json describe_cores(const Image& image) {
    const auto first_neuron = backends::loihi::count_host_sources(image);
    json cores = json::array();
    for (const backends::loihi::Core& core : image.cores) {
        json runs = json::array();
        for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
            const auto source = core.axon_sources[axon];
            for (auto at = core.axon_first_runs[axon];
                 source >= first_neuron && at < core.axon_first_runs[axon + 1]; ++at) {
                runs.push_back({source - first_neuron, core.runs[at].first_neuron, core.runs[at].length});
            }
        }
        cores.push_back({{"tile", core.place.tile},
                         {"slot", core.place.slot},
                         {"neurons", core.neurons.size()},
                         {"runs", runs}});
    }
    return cores;
}

json trace(const Image& image, int steps) {
    json spikes = json::array();
    const auto chip = emulator::loihi::make_emulator(image);
    chip->watch_spikes([&](std::int64_t /*step*/, std::span<const emulator::Spike> sent) {
        json& neurons = spikes.emplace_back(json::array());
        for (const emulator::Spike& spike : sent) {
            neurons.push_back(spike.neuron);
        }
    });
    Random random(0, "trace");
    std::vector<double> levels(image.line_fraction_bits.size());
    for (int done = 0; done < steps; done += steps_per_input) {
        std::ranges::generate(levels, [&] { return random.uniform(-0.5, 0.5); });
        chip->advance(levels, std::min(steps_per_input, steps - done), {});
    }
    const emulator::Usage usage = chip->usage();
    return {{"cores", describe_cores(image)},
            {"spikes", spikes},
            {"simple_seconds", usage.uncongested_seconds},
            {"detailed_seconds", usage.congested_seconds},
            {"joules", usage.energy_joules - usage.host_energy_joules - usage.static_energy_joules}};
}

} // namespace

int main(int count, char** words) {
    try {
        int steps = 0;
        if (count == 3) {
            std::from_chars(words[2], words[2] + std::strlen(words[2]), steps);
        }
        if (steps <= 0) {
            throw UserError({}, "expected a compiled folder and a number of steps",
                            "sspmap-spike-trace DIR STEPS");
        }
        const Image image = backends::loihi::read(FolderReader(words[1]));
        require_comparable(image, words[1]);
        fmt::print("{}\n", trace(image, steps).dump());
        return 0;
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        std::fputs("\n", stderr);
        return dynamic_cast<const UserError*>(&error) != nullptr ? 2 : 1;
    }
}
