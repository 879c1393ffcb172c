// The measurements that the command cannot make. Each prints JSON, and times only the stepping.

#include <fmt/core.h>
#include <hwy/targets.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "backends/loihi/files.hpp"
#include "emulator/loihi/costs.hpp"
#include "emulator/loihi/emulator.hpp"
#include "tools/benchmark/native/ceiling.hpp"
#include "tools/benchmark/native/recurrent.hpp"
#include "tools/driver/simulator.hpp"
#include "tools/driver/stopwatch.hpp"

namespace {

using namespace sspmap;
using nlohmann::json;
using Words = std::vector<std::string>;

constexpr const char* usage_text = R"(sspmap-throughput
    describe                                 instruction sets, and the energy of each event on Loihi
    write-recurrent DIR NEURONS FAN_IN       a random recurrent Loihi network
    free-run SET THREADS DIR STEPS           that network, which has no inputs
    job SET THREADS DIR QUERIES [DATA]       a compiled model, with the host's work
    ceiling SET NEURONS STEPS                a bare loop of the neuron update
    scatter NEURONS SPIKES FAN_OUT STEPS     a bare loop of the synaptic events of that many spikes a step
)";

void use_instruction_set(const std::string& name) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        if (name == hwy::TargetName(target)) {
            return hwy::SetSupportedTargetsForTest(target);
        }
    }
    throw std::invalid_argument(fmt::format("this processor or build has no {}", name));
}

template <typename Work>
json timed(const Work& work) {
    const std::clock_t start = std::clock();
    const driver::Stopwatch stopwatch;
    work();
    return {{"wall_s", stopwatch.seconds()},
            {"cpu_s", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC}};
}

json with_usage(json figures, std::int64_t neurons, const emulator::Usage& usage) {
    json links = json::array();
    for (const emulator::LinkUsage& link : usage.links) {
        links.push_back(link.messages);
    }
    figures.update({{"neurons", neurons},
                    {"steps", usage.steps},
                    {"spikes", usage.spikes},
                    {"synaptic_events", usage.synaptic_events},
                    {"core_busy_seconds", usage.core_busy_seconds},
                    {"link_messages", links}});
    return figures;
}

json describe() {
    json sets = json::array();
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        sets.push_back(hwy::TargetName(target));
    }
    const emulator::loihi::Costs costs = emulator::loihi::costs_of({});
    return {{"instruction_sets", sets},
            {"joules",
             {{"updates", costs.neuron_update.joules},
              {"spikes", costs.spike.joules},
              {"messages", costs.message_out.joules + costs.message_in.joules},
              {"synaptic_events", costs.synapse.joules}}}};
}

json write_recurrent(const Words& words) {
    const auto image = benchmark::random_recurrent(std::stoi(words.at(2)), std::stoi(words.at(3)));
    FolderWriter folder(words.at(1));
    backends::loihi::write(image, folder);
    folder.commit();
    return {{"cores", image.cores.size()}};
}

json free_run(const Words& words) {
    use_instruction_set(words.at(1));
    const auto image = backends::loihi::read(FolderReader(words.at(3)));
    const auto chip = emulator::loihi::make_emulator(image, {.threads = std::stoi(words.at(2))});
    const std::vector<double> silence(image.line_fraction_bits.size());
    const json figures = timed([&] { chip->advance(silence, std::stoi(words.at(4)), {}); });
    std::int64_t neurons = 0;
    for (const backends::loihi::Core& core : image.cores) {
        neurons += std::ssize(core.neurons);
    }
    return with_usage(figures, neurons, chip->usage());
}

json job(const Words& words) {
    use_instruction_set(words.at(1));
    driver::Simulator simulator(driver::Program::load(words.at(3)), driver::Level::Chip,
                                std::stoi(words.at(2)));
    const auto queries = frontend::Table::read(words.at(4));
    const auto data = words.size() > 5 ? std::optional(frontend::Table::read(words[5])) : std::nullopt;
    const json figures = timed([&] {
        if (data) {
            simulator.feed(*data);
        }
        simulator.query(queries);
    });
    return with_usage(figures, simulator.program().inventory().neurons, simulator.usage());
}

json ceiling(const Words& words) {
    use_instruction_set(words.at(1));
    const int neurons = std::stoi(words.at(2));
    emulator::Usage usage{.steps = std::stoi(words.at(3))};
    const json figures =
        timed([&] { usage.spikes = benchmark::run_bare_loop(neurons, static_cast<int>(usage.steps)); });
    return with_usage(figures, neurons, usage);
}

json scatter(const Words& words) {
    const auto neurons = static_cast<std::uint16_t>(std::clamp(std::stoi(words.at(1)), 1, UINT16_MAX));
    const int spikes = std::stoi(words.at(2));
    const int steps = std::stoi(words.at(4));
    const std::size_t events = spikes * std::stoul(words.at(3));
    const json figures = timed([&] { benchmark::run_bare_scatter(neurons, events, steps); });
    return with_usage(figures, neurons, {.steps = steps, .spikes = std::int64_t{spikes} * steps});
}

} // namespace

int main(int count, char** arguments) {
    try {
        const std::map<std::string, json (*)(const Words&)> measurements{
            {"describe", [](const Words&) { return describe(); }},
            {"write-recurrent", write_recurrent},
            {"free-run", free_run},
            {"job", job},
            {"ceiling", ceiling},
            {"scatter", scatter}};
        const Words words(arguments + 1, arguments + count);
        fmt::print("{}\n", measurements.at(words.at(0))(words).dump());
        return 0;
    } catch (const std::out_of_range&) {
        std::fputs(usage_text, stderr);
        return 2;
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        std::fputs("\n", stderr);
        return 1;
    }
}
