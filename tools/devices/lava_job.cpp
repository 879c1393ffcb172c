#include "tools/devices/lava_job.hpp"

#include <utility>

#include "backends/lava/stimulus.hpp"
#include "emulator/loihi/emulator.hpp"
#include "frontend/support/random.hpp"

namespace sspmap::devices {
namespace {

namespace lava = backends::lava;
using backends::loihi::Image;

/// The emulator, with a tap on both ends.
class TappedChip final : public nef::Device {
public:
    TappedChip(const Image& image, const std::filesystem::path& stimulus,
               const std::filesystem::path& expected, std::uint32_t configuration)
        : image_(image), chip_(emulator::loihi::make_emulator(image)), stimulus_(image),
          stimulus_file_(stimulus, configuration), expected_file_(expected, configuration) {
        chip_->watch_spikes([this, first_neuron = backends::loihi::count_host_sources(image)](
                                std::int64_t /*step*/, std::span<const emulator::Spike> spikes) {
            lava::Events events;
            for (const emulator::Spike& spike : spikes) {
                events.indices.push_back(static_cast<std::int32_t>(first_neuron + spike.neuron));
                events.values.push_back(spike.payload);
            }
            expected_file_.write(events);
        });
    }

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        chip_->advance(levels, steps, trace);
        stimulus_.hold(levels);
        for (int step = 0; step < steps; ++step) {
            stimulus_file_.write(stimulus_.step());
            if (std::exchange(paused_, false)) {
                stretches_.push_back(0);
            }
            ++stretches_.back();
        }
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        return chip_->learned_weights(connection);
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        chip_->set_learned_weights(connection, weights);
        stimulus_file_.write(stimulus_.rewrite(connection, weights));
        paused_ = true;
    }

    void archive(StateArchive& state) override {
        if (state.restoring()) {
            throw UserError({}, "an export cannot start from a saved state",
                            "export the job from its first row");
        }
        chip_->archive(state);
    }

    [[nodiscard]] bool has_run() const { return !stretches_.empty(); }

    EmulatedJob finish() {
        for (std::size_t block = 0; block < image_.learned.size(); ++block) {
            expected_file_.write(lava::to_lava_weights(image_, block, chip_->learned_weights(block)));
        }
        stimulus_file_.close();
        expected_file_.close();
        return {stretches_, chip_->usage()};
    }

private:
    const Image& image_;
    std::unique_ptr<emulator::Chip> chip_;
    lava::Stimulus stimulus_;
    lava::EventWriter stimulus_file_;
    lava::EventWriter expected_file_;
    std::vector<std::int64_t> stretches_;
    bool paused_ = true;
};

void send_test_pattern(std::size_t lines, nef::Device& device) {
    constexpr int holds = 4;
    constexpr int steps_per_hold = 25;
    Random random(0, "test pattern");
    std::vector<double> levels(lines);
    for (int hold = 0; hold < holds; ++hold) {
        for (double& level : levels) {
            level = random.uniform(-0.5, 0.5);
        }
        device.advance(levels, steps_per_hold, {});
    }
}

} // namespace

void require_neurons(const Image& image) {
    if (image.cores.empty()) {
        throw UserError({}, "this model has no neurons, so there is nothing to hand over",
                        "its outputs are constants; run it on the emulator");
    }
}

EmulatedJob emulate_job(const Image& image, const Drive& drive, const std::filesystem::path& stimulus,
                        const std::filesystem::path& expected) {
    TappedChip chip(image, stimulus, expected, lava::fingerprint(image));
    if (drive) {
        drive(chip);
    }
    if (!chip.has_run()) {
        send_test_pattern(image.line_fraction_bits.size(), chip);
    }
    return chip.finish();
}

} // namespace sspmap::devices
