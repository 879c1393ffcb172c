#include <algorithm>
#include <fstream>
#include <functional>
#include <map>

#include <doctest/doctest.h>

#include "backends/loihi/configure.hpp"
#include "backends/loihi/files.hpp"
#include "frontend/support/files.hpp"
#include "frontend/support/limits.hpp"
#include "tests/frontend/support/refusal.hpp"
#include "tests/mapping/networks.hpp"
#include "tests/support/random_image.hpp"

using namespace sspmap;
using namespace sspmap::tests;
using namespace sspmap::backends::loihi;

namespace {

using Files = std::map<std::string, std::string>;

Files files_of(const Image& image) {
    const TemporaryFolder scratch;
    FolderWriter writer(scratch.path() / "out");
    write(image, writer);
    writer.commit();
    Files files;
    for (const auto& entry : std::filesystem::directory_iterator(scratch.path() / "out")) {
        if (const std::string name = entry.path().filename(); name.starts_with("loihi")) {
            files[name] = read_file(entry.path(), limits::folder_file_bytes);
        }
    }
    return files;
}

/// The files get fresh checksums, so that the reader's own checks are what is tested.
Image image_of(const Files& files) {
    const TemporaryFolder scratch;
    FolderWriter writer(scratch.path() / "out");
    for (const auto& [name, bytes] : files) {
        writer.write_text(name, bytes);
    }
    writer.commit();
    return read(FolderReader(scratch.path() / "out"));
}

Image sample() {
    return random_image(1, {.longest_delay = 20, .graded = true, .learning = true});
}

} // namespace

TEST_CASE("an image comes back from its files as it was") {
    Image named = sample();
    named.owners[0] = "a \"quoted\" \\ name\nwith \xc3\xa9";
    for (const Image& image : {named, random_image(2, {.chips = 2, .extreme = true}), Image{},
                               configure(random_network(1, true), Generation::Loihi2, 6),
                               configure(learning_network(5, 3), Generation::Loihi1, 8)}) {
        CHECK(image_of(files_of(image)) == image);
    }
}

TEST_CASE("equal networks give equal bytes, in as many files for many cores as for one") {
    const Files files = files_of(configure(random_network(5), Generation::Loihi1, 8));
    nef::Network reordered = random_network(5);
    for (nef::Ensemble& ensemble : reordered.ensembles) {
        std::ranges::for_each(ensemble.inputs, std::ranges::reverse);
    }
    CHECK(files_of(configure(reordered, Generation::Loihi1, 8)) == files);
    CHECK(files_of(configure(bind_like(400), Generation::Loihi1, 8)).size() == files.size());
}

TEST_CASE("every index and field is checked on reading") {
    using Damage = std::function<void(Image&)>;
    const std::vector<std::pair<std::string, Damage>> cases{
        {"fraction bits", [](Image& image) { image.line_fraction_bits[0] = 24; }},
        {"only Loihi 2",
         [](Image& image) { image.generation = Generation::Loihi1, image.line_fraction_bits.assign(3, 0); }},
        {"a chip of -1", [](Image& image) { image.cores[0].place.chip = -1; }},
        {"a tile of 32", [](Image& image) { image.cores[0].place.tile = 32; }},
        {"a slot of 4", [](Image& image) { image.cores[0].place.slot = 4; }},
        {"core 1 has the place of another",
         [](Image& image) { image.cores[1].place = image.cores[0].place; }},
        {"current decay", [](Image& image) { image.cores[0].profiles[0].current_decay = 4096; }},
        {"voltage decay", [](Image& image) { image.cores[0].profiles[0].voltage_decay = -1; }},
        {"product shift", [](Image& image) { image.cores[0].profiles.back().shift = 32; }},
        {"a threshold of", [](Image& image) { image.cores[0].thresholds[0] = 1 << 17; }},
        {"weight exponent", [](Image& image) { image.cores[0].formats[0].exponent = 8; }},
        {"weight bits", [](Image& image) { image.cores[0].formats[0].weight_bits = 0; }},
        {"a mantissa", [](Image& image) { image.cores[0].formats[0].weight_bits = 2; }},
        {"an owner", [](Image& image) { image.cores[0].neurons[0].owner = 3; }},
        {"profile index", [](Image& image) { image.cores[0].neurons[0].profile = 5; }},
        {"threshold index", [](Image& image) { image.cores[0].neurons[0].threshold = 4; }},
        {"bias mantissa", [](Image& image) { image.cores[0].neurons[0].bias_mantissa = 4096; }},
        {"bias exponent", [](Image& image) { image.cores[0].neurons[0].bias_exponent = 8; }},
        {"graded neuron with a bias",
         [](Image& image) { image.cores[0].neurons[0] = {.bias_mantissa = 1, .profile = 3}; }},
        {"rising order",
         [](Image& image) { image.cores[0].axon_sources[1] = image.cores[0].axon_sources[0]; }},
        {"a source", [](Image& image) { image.cores[0].axon_sources.back() = 1000; }},
        {"format index", [](Image& image) { image.cores[0].runs[0].format = 3; }},
        {"run length",
         [](Image& image) { image.cores[0].runs[0].first_neuron = image.cores[0].neurons.size(); }},
        {"first mantissa",
         [](Image& image) { image.cores[0].runs[0].first_mantissa = image.mantissas.size(); }},
        {"a delay", [](Image& image) { image.cores[0].runs[0].delay_steps = 64; }},
        {"a port", [](Image& image) { image.cores[0].runs[0].port = 2; }},
        {"second port",
         [](Image& image) {
             image.cores[0].neurons[0] = {}, image.cores[0].runs[0] = {.length = 1, .port = 1};
         }},
        {"learned block 0 has a source", [](Image& image) { image.learned[0].pre[0] = no_source; }},
        {"learned block 0 has a source", [](Image& image) { image.learned[0].post[0].down = 1000; }},
        {"learned block 0 has a neuron", [](Image& image) { image.learned[0].post[0].neuron = 0; }},
        {"a row", [](Image& image) { image.learned[0].post[0].row = image.learned[0].rows; }},
        {"a sign", [](Image& image) { image.learned[0].post[0].sign = 0; }},
        {"readout has a neuron", [](Image& image) { image.probes.neurons[0] = 0; }},
        {"finite", [](Image& image) { image.probes.scales[0] = NAN; }},
    };
    for (const auto& [expected, damage] : cases) {
        Image image = sample();
        damage(image);
        CHECK_REFUSED(image_of(files_of(image)), expected);
    }
}

TEST_CASE("a newer or edited manifest is refused by name") {
    const auto edited = [](const std::string& from, const std::string& to) {
        Files files = files_of(sample());
        std::string& manifest = files.at("loihi.json");
        manifest.replace(manifest.find(from), from.size(), to);
        return refusal_of([&] { (void)image_of(files); });
    };
    check_mentions(edited("\"version\": 1", "\"novelty\": 1, \"version\": 2"),
                   "has version 2, which is newer");
    check_mentions(edited("sspmap-loihi", "other"), "loihi.json:1:");
    check_mentions(edited("\"axons\":", "\"axons\":4000000"), "loihi_axons.npy");
    check_mentions(edited("\"place\":[", "\"place\":[0,"), "needs 3 numbers");
}

TEST_CASE("a file that is missing, cut short or from another configuration is refused") {
    const Files files = files_of(sample());
    const Files others = files_of(Image{});
    for (const auto& [name, bytes] : files) {
        const std::string& file = name;
        CAPTURE(file);
        Files damaged = files;
        damaged[name].resize(bytes.size() - 2);
        CHECK_THROWS_AS((void)image_of(damaged), UserError);
        damaged[name] = others.at(name);
        CHECK_THROWS_AS((void)image_of(damaged), UserError);
        damaged.erase(name);
        CHECK_REFUSED(image_of(damaged), name);
    }
}

TEST_CASE("an edit that stays within range is caught by its checksum") {
    const TemporaryFolder scratch;
    FolderWriter writer(scratch.path() / "out");
    Image image = sample();
    image.mantissas.back() = 0;
    write(image, writer);
    writer.commit();
    std::fstream(scratch.path() / "out/loihi_mantissas.npy").seekp(-1, std::ios::end).put(1);
    CHECK_REFUSED(read(FolderReader(scratch.path() / "out")), "loihi_mantissas.npy");
}
