#include <cfenv>
#include <set>
#include <string>
#include <utility>

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include "emulator/loihi/emulator.hpp"
#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/partition.hpp"
#include "tests/support/random_image.hpp"

namespace sspmap::tests {
namespace {

using backends::loihi::Image;
using emulator::loihi::LoihiChip;
using emulator::loihi::make_emulator;
using emulator::loihi::make_reference;

/// All that can be seen of a run.
struct Record {
    std::vector<std::vector<emulator::Spike>> spikes;
    std::vector<float> trace;
    std::vector<double> means;
    std::vector<std::pair<int, int>> states; ///< after each call
    std::vector<std::vector<std::int8_t>> learned;
    emulator::Usage usage;
};

/// Holds random levels for each of the given numbers of steps.
Record drive(LoihiChip& chip, const Image& image, const std::vector<int>& holds, std::uint64_t seed = 0) {
    Record record;
    Random random(seed, "levels");
    const std::int64_t steps_before = chip.usage().steps;
    chip.watch_spikes([&](std::int64_t step, auto spikes) {
        record.spikes.emplace_back(spikes.begin(), spikes.end());
        REQUIRE(step == steps_before + std::ssize(record.spikes));
    });
    for (const int steps : holds) {
        std::vector<float> trace(random.below(4) == 0 ? 0 : steps * image.probes.scales.size());
        chip.advance(random_levels(random, image), steps, trace);
        record.trace.insert(record.trace.end(), trace.begin(), trace.end());
        std::uint32_t neuron = 0;
        for (const auto& core : image.cores) {
            for (const std::uint32_t end = neuron + core.neurons.size(); neuron < end; ++neuron) {
                record.states.emplace_back(chip.state_of(neuron).current, chip.state_of(neuron).voltage);
            }
        }
        for (std::size_t block = 0; block < image.learned.size(); ++block) {
            record.learned.push_back(chip.learned_weights(block));
        }
    }
    chip.watch_spikes({});
    // Short holds that nobody watches, and then a window.
    for (const int steps : holds) {
        chip.advance(random_levels(random, image), steps % 30, {});
    }
    record.means.assign(image.probes.scales.size(), 0.25);
    chip.add_weighted(random_levels(random, image), nef::TaperedWindow(75), record.means);
    const std::vector<double> levels = random_levels(random, image);
    chip.advance(levels, 2, {});
    chip.advance(levels, 9, {});
    record.usage = chip.usage();
    return record;
}

void require_same(const Record& found, const Record& expected) {
    const auto first_differing_step =
        std::ranges::mismatch(found.spikes, expected.spikes).in2 - expected.spikes.begin();
    REQUIRE(first_differing_step == std::ssize(expected.spikes));
    REQUIRE(found.states == expected.states);
    REQUIRE(found.trace == expected.trace);
    REQUIRE(found.means == expected.means);
    REQUIRE(found.learned == expected.learned);
    REQUIRE(found.usage.overflows == expected.usage.overflows);
    REQUIRE(found.usage == expected.usage);
}

const std::vector<int> holds{1, 1, 7, 0, 64, 3, 150, 1, 40};

const std::vector<ImageRecipe> recipes{
    {},
    {.cores = 3, .most_neurons = 200, .lines = 40, .fan_out = 4, .longest_run = 150, .probes = 300},
    {.cores = 5, .longest_delay = 61, .extreme = true},
    {.cores = 12, .most_neurons = 70, .chips = 6, .fan_out = 1, .longest_delay = 5, .islands = 3},
    {.cores = 40, .most_neurons = 2, .fan_out = 1, .longest_delay = 61, .learning = true},
    {.most_neurons = 100, .longest_run = 2, .longest_delay = 3, .graded = true, .learning = true},
    {.cores = 30, .most_neurons = 3, .lines = 70, .fan_out = 1, .longest_delay = 61, .graded = true},
    {.most_neurons = 90, .fan_out = 6, .extreme = true, .graded = true},
    {.most_neurons = 300, .lines = 45, .fan_out = 3, .probes = 70, .layered_ensemble = 48},
    {.cores = 6, .most_neurons = 150, .lines = 9, .fan_out = 7, .longest_delay = 61, .layered_ensemble = 20},
    {.most_neurons = 200, .lines = 9, .extreme = true, .learning = true, .layered_ensemble = 24},
};

TEST_CASE("the tuned emulator matches the reference on every instruction set") {
    std::int64_t overflows = 0;
    bool learned = false;
    std::set<decltype(emulator::loihi::tuned::Kernels::step_group)> kernels;
    for (std::uint64_t seed = 0; seed < 4 * recipes.size(); ++seed) {
        CAPTURE(seed);
        const Image image = random_image(seed, recipes[seed % recipes.size()]);
        const Record expected = drive(*make_reference(image), image, holds, seed);
        REQUIRE(expected.usage.spikes > 0);
        overflows += expected.usage.overflows;
        learned =
            learned || (!expected.learned.empty() && expected.learned.front() != expected.learned.back());
        for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
            const std::string instruction_set = hwy::TargetName(target);
            CAPTURE(instruction_set);
            hwy::SetSupportedTargetsForTest(target);
            const auto chip = make_emulator(image);
            kernels.insert(emulator::loihi::tuned::choose_kernels().step_group);
            hwy::SetSupportedTargetsForTest(0);
            require_same(drive(*chip, image, holds, seed), expected);
        }
    }
    CHECK(overflows > 0);
    CHECK(learned);
    CHECK(kernels.size() == hwy::SupportedAndGeneratedTargets().size());
}

TEST_CASE("the tuned emulator matches the reference on any number of threads") {
    // One large loop, whose cores are shared out; and many islands, which run side by side.
    for (const int islands : {1, 20}) {
        const Image image = random_image(islands, {.cores = 60,
                                                   .most_neurons = 1024,
                                                   .chips = 2,
                                                   .lines = 6000,
                                                   .fan_out = 3,
                                                   .longest_delay = 9,
                                                   .probes = 1500,
                                                   .islands = islands,
                                                   .graded = islands > 1,
                                                   .learning = true});
        const Record expected = drive(*make_reference(image), image, {3, 64, 9});
        for (const int threads : {1, 2, 5}) {
            CAPTURE(threads);
            require_same(drive(*make_emulator(image, {.threads = threads}), image, {3, 64, 9}), expected);
        }
    }
}

TEST_CASE("words that are out of any loop and cannot overflow are swept") {
    using namespace emulator::loihi::tuned;
    const auto swept_share = [](const ImageRecipe& recipe) {
        const Image image = random_image(1, recipe);
        const Layout layout(image);
        emulator::loihi::Meter meter(image, {});
        const Neurons neurons(image, layout, meter);
        AlignedVector<std::int32_t> rows;
        SweepBuilder builder(image, layout, neurons, 16, rows);
        std::size_t blocks = 0;
        for (const Stage& stage : partition(image, layout, 1, builder)) {
            for (const Sweep& sweep : stage.sweeps) {
                blocks += sweep.blocks.size();
            }
        }
        return static_cast<double>(blocks) / static_cast<double>(layout.words.size() - layout.host_words());
    };
    CHECK(swept_share({.most_neurons = 300, .lines = 45, .fan_out = 3, .layered_ensemble = 48}) > 0.5);
    CHECK(swept_share({.most_neurons = 300, .fan_out = 9}) == 0);
}

TEST_CASE("a run that is saved and restored goes on as if it had not stopped") {
    for (std::uint64_t seed = 0; seed < recipes.size(); ++seed) {
        CAPTURE(seed);
        const Image image = random_image(seed, recipes[seed]);
        for (const bool tuned : {false, true}) {
            const auto first = tuned ? make_emulator(image, {.threads = 1}) : make_reference(image);
            const auto second = tuned ? make_emulator(image, {.threads = 2}) : make_reference(image);
            drive(*first, image, holds);
            drive(*second, image, {33}, 7);
            StateArchive saving;
            first->archive(saving);
            StateArchive restoring(saving.saved());
            second->archive(restoring);
            require_same(drive(*second, image, holds, 1), drive(*first, image, holds, 1));
        }
    }
}

TEST_CASE("a state that is cut short or from another network is refused") {
    StateArchive saving;
    make_emulator(random_image(1))->archive(saving);
    StateArchive other(saving.saved());
    CHECK_THROWS_AS(make_emulator(random_image(2, {.cores = 9}))->archive(other), UserError);
    StateArchive cut(std::string_view(saving.saved()).substr(0, saving.saved().size() - 1));
    CHECK_THROWS_AS(make_emulator(random_image(1))->archive(cut), UserError);
}

TEST_CASE("the caller's floating-point rounding is left as it was") {
    const Image image = random_image(1);
    drive(*make_emulator(image), image, {5});
    CHECK(std::fegetround() == FE_TONEAREST);
}

TEST_CASE("a configuration with no cores runs") {
    const Image image{.line_fraction_bits = {0}};
    require_same(drive(*make_emulator(image), image, holds), drive(*make_reference(image), image, holds));
}

} // namespace
} // namespace sspmap::tests
