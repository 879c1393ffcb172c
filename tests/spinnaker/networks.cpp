// Exports seeded networks with a job that uses every kind of request, and compares a board's recording of
// that job with the fast emulator.
//
//     spinnaker_networks export FOLDER tangled|scattered SEED SIZE MACHINE.json
//     spinnaker_networks compare FOLDER RECORDING [SEED OF THE JOB]

#include "tests/emulator/spinnaker/networks.hpp"

#include <iostream>
#include <set>

#include "backends/spinnaker/export.hpp"
#include "backends/spinnaker/files.hpp"
#include "backends/spinnaker/recording.hpp"

namespace {

using namespace sspmap;
using namespace sspmap::backends::spinnaker;

/// Returns all that the device answered.
std::vector<float> run_job(nef::Device& device, const Image& image, std::uint64_t seed) {
    tests::NetworkMaker maker(0, seed);
    std::vector<float> answers;
    for (int row = 0; row < 4; ++row) {
        const std::vector<double> levels = maker.uniform(image.line_fraction_bits.size(), -1, 1);
        device.advance(levels, 1 + row, {});
        const std::vector<float> trace = tests::trace_of(device, image.probe_units.size(), levels, 7);
        answers.insert(answers.end(), trace.begin(), trace.end());
        for (std::size_t connection = 0; row % 2 == 1 && connection < image.learned.size(); ++connection) {
            std::vector<std::int8_t> weights = device.learned_weights(connection);
            answers.insert(answers.end(), weights.begin(), weights.end());
            std::ranges::generate(weights,
                                  [&] { return static_cast<std::int8_t>(maker.random.uniform(-127, 127)); });
            device.set_learned_weights(connection, weights);
        }
    }
    return answers;
}

void export_network(const std::vector<std::string>& words) {
    const std::size_t size = std::stoul(words.at(4));
    const nef::Network network = words[2] == "tangled"
                                     ? tests::tangled_network(std::stoul(words[3]), size, 20 * size)
                                     : tests::scattered_network(size, 6, size);
    const Image image = configure(network, read_machine(words.at(5)), 8);
    FolderWriter folder(words[1]);
    write_export(image, [&](nef::Device& device) { run_job(device, image, 0); }, folder);
    folder.commit();
}

bool compare(const std::vector<std::string>& words) {
    const Image image = read(FolderReader(words.at(1)));
    const std::uint64_t seed = words.size() > 3 ? std::stoul(words[3]) : 0;
    const std::vector<float> expected = run_job(*tests::emulate(image), image, seed);
    std::cout << std::set(expected.begin(), expected.end()).size() << "\n";
    return run_job(*open_recording(image, words.at(2)), image, seed) == expected;
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.at(0) == "compare") {
        return compare(words) ? 0 : 1;
    }
    export_network(words);
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
}
