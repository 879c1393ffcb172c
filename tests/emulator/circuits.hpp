#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "backends/loihi/line_encoder.hpp"
#include "emulator/loihi/emulator.hpp"

namespace sspmap::tests {

/// Builds small Loihi configurations by hand. Add lines first, then neurons core by core, then synapses.
class Circuit {
public:
    using SourceId = backends::loihi::SourceId;

    struct Cell {
        backends::loihi::Profile profile{.current_decay = 4095, .voltage_decay = 4095};
        std::int32_t threshold = 131071;
        std::int16_t bias_mantissa = 0;
        std::uint8_t bias_exponent = 0;
        std::uint32_t owner = 0;
    };
    struct Link {
        std::vector<std::int8_t> mantissas; ///< to consecutive neurons
        std::uint8_t exponent = 0;
        std::uint8_t delay_steps = 0;
        std::uint8_t port = 0;
    };

    explicit Circuit(std::vector<std::int32_t> line_fraction_bits = {}) {
        image_.owners = {"first", "second"};
        image_.line_fraction_bits = std::move(line_fraction_bits);
        homes_.resize(backends::loihi::count_host_sources(image_));
    }

    void add_core(backends::loihi::CorePlace place = {}) {
        image_.cores.push_back({.place = place});
        for (int exponent = 0; exponent < 8; ++exponent) {
            image_.cores.back().formats.push_back({exponent, 8, 6});
        }
        axons_.emplace_back();
    }

    SourceId add(const Cell& cell) {
        if (image_.cores.empty()) {
            add_core();
        }
        backends::loihi::Core& core = image_.cores.back();
        homes_.push_back({image_.cores.size() - 1, static_cast<std::uint16_t>(core.neurons.size())});
        core.neurons.push_back({cell.owner, cell.bias_mantissa, cell.bias_exponent,
                                place_in(core.profiles, cell.profile),
                                place_in(core.thresholds, cell.threshold)});
        return homes_.size() - 1;
    }

    void connect(SourceId from, SourceId to, const Link& link) {
        axons_[homes_[to].core][from].push_back(
            {static_cast<std::uint32_t>(image_.mantissas.size()), homes_[to].neuron,
             static_cast<std::uint16_t>(link.mantissas.size()), link.exponent, link.delay_steps, link.port});
        image_.mantissas.insert(image_.mantissas.end(), link.mantissas.begin(), link.mantissas.end());
    }

    [[nodiscard]] backends::loihi::Image image() const {
        backends::loihi::Image image = image_;
        for (std::size_t index = 0; index < axons_.size(); ++index) {
            backends::loihi::Core& core = image.cores[index];
            core.axon_first_runs = {0};
            for (const auto& [source, runs] : axons_[index]) {
                core.axon_sources.push_back(source);
                core.runs.insert(core.runs.end(), runs.begin(), runs.end());
                core.axon_first_runs.push_back(core.runs.size());
            }
        }
        return image;
    }

private:
    struct Home {
        std::size_t core = 0;
        std::uint16_t neuron = 0;
    };

    template <typename T>
    static std::uint8_t place_in(std::vector<T>& table, const T& value) {
        const auto place = static_cast<std::uint8_t>(std::ranges::find(table, value) - table.begin());
        if (place == table.size()) {
            table.push_back(value);
        }
        return place;
    }

    backends::loihi::Image image_;
    std::vector<Home> homes_;
    std::vector<std::map<SourceId, std::vector<backends::loihi::SynapseRun>>> axons_;
};

/// Runs a check on the reference emulator and on the tuned one.
inline void on_both_emulators(const backends::loihi::Image& image,
                              const std::function<void(emulator::loihi::LoihiChip&)>& check) {
    check(*emulator::loihi::make_reference(image));
    check(*emulator::loihi::make_emulator(image));
}

/// Runs one step, and returns what was sent in it.
inline std::vector<emulator::Spike> step_once(emulator::Chip& chip, const std::vector<double>& levels) {
    std::vector<emulator::Spike> sent;
    chip.watch_spikes([&](std::int64_t, auto spikes) { sent.assign(spikes.begin(), spikes.end()); });
    chip.advance(levels, 1, {});
    chip.watch_spikes({});
    return sent;
}

} // namespace sspmap::tests
