#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "nef/device.hpp"

namespace sspmap::driver {

/// Cuts a long stretch of steps into pieces, and calls `poll` between them. That changes no result.
class PolledDevice final : public nef::Device {
public:
    PolledDevice(nef::Device& device, std::function<void()> poll) : device_(device), poll_(std::move(poll)) {}

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        const std::size_t probes = trace.size() / std::max(steps, 1);
        in_pieces(steps, [&](int done, int piece) {
            device_.advance(levels, piece, trace.subspan(done * probes, piece * probes));
        });
    }

    void add_weighted(std::span<const double> levels, nef::TaperedWindow window,
                      std::span<double> means) override {
        in_pieces(window.steps(),
                  [&](int /*done*/, int piece) { device_.add_weighted(levels, window.take(piece), means); });
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        return device_.learned_weights(connection);
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        device_.set_learned_weights(connection, weights);
    }

    void archive(StateArchive& state) override { device_.archive(state); }

private:
    static constexpr int piece_steps = 1024;

    void in_pieces(int steps, const auto& run) {
        for (int done = 0; done < steps; done += piece_steps) {
            poll_();
            run(done, std::min(steps - done, piece_steps));
        }
    }

    nef::Device& device_;
    std::function<void()> poll_;
};

} // namespace sspmap::driver
