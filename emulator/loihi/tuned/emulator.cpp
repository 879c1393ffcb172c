#include "emulator/loihi/emulator.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "emulator/loihi/tuned/engine.hpp"

namespace sspmap::emulator::loihi {
namespace tuned {
namespace {

/// Cuts the host's calls into batches. Short calls that read nothing are gathered into one batch, which is
/// run when it is full or when anyone looks at the chip.
class TunedChip final : public LoihiChip {
public:
    TunedChip(const backends::loihi::Image& image, const Options& options)
        : engine_(std::make_unique<Engine>(image, options)), probes_(image.probes.scales.size()) {}

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        require_room_for_trace(trace, steps, probes_);
        if (!trace.empty()) {
            read_batches(levels, steps, [&](std::size_t done, std::size_t /*count*/) {
                engine_->run({.trace = trace.data() + done * probes_});
            });
            return;
        }
        engine_->hold(levels);
        for (std::uint32_t left = steps; left > 0;) {
            left -= engine_->send(left);
            if (engine_->batch_is_full() || engine_->watched() ||
                std::cmp_greater_equal(steps, Batch::longest)) {
                engine_->run({});
            }
        }
    }

    void add_weighted(std::span<const double> levels, nef::TaperedWindow window,
                      std::span<double> means) override {
        if (means.size() != probes_) {
            throw std::invalid_argument("each probe needs a mean");
        }
        std::array<double, Batch::longest> weights{};
        read_batches(levels, window.steps(), [&](std::size_t /*done*/, std::size_t count) {
            std::generate_n(weights.begin(), count, [&] { return window.next(); });
            engine_->run({.weights = weights.data(), .means = means.data()});
        });
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        return settled().learned(connection).rows();
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        settled().learned(connection).set_rows(weights);
    }

    void archive(StateArchive& state) override { settled().archive(state); }
    [[nodiscard]] Usage usage() const override { return settled().meter().usage(); }
    void watch_spikes(SpikeSink sink) override { settled().watch_spikes(std::move(sink)); }

    [[nodiscard]] std::uint32_t owner_of(std::uint32_t neuron) const override {
        const Routes& routes = engine_->meter().routes();
        return routes.of(routes.first_source(0) + neuron).owner;
    }

    [[nodiscard]] nef::loihi::LifState state_of(std::uint32_t neuron) const override {
        return settled().state_of(neuron);
    }

private:
    [[nodiscard]] Engine& settled() const {
        engine_->run({});
        return *engine_;
    }

    /// Calls `run(steps done, steps sent)` for each batch.
    void read_batches(std::span<const double> levels, std::uint32_t steps, const auto& run) {
        settled().hold(levels);
        for (std::uint32_t done = 0; done < steps;) {
            const std::uint32_t count = engine_->send(steps - done);
            run(done, count);
            done += count;
        }
    }

    std::unique_ptr<Engine> engine_;
    std::size_t probes_;
};

} // namespace
} // namespace tuned

std::unique_ptr<LoihiChip> make_emulator(const backends::loihi::Image& image, const Options& options) {
    return std::make_unique<tuned::TunedChip>(image, options);
}

} // namespace sspmap::emulator::loihi
