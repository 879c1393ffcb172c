#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "frontend/support/state.hpp"

namespace sspmap::nef {

/// Whatever runs a network: the rate level, an emulated chip, or the recording of a run made elsewhere.
class Device {
public:
    virtual ~Device() = default;

    /// Runs `steps` steps with the host's lines held at `levels`. Unless `trace` is empty, it gets what
    /// each probe carried at each step, as [step][probe].
    virtual void advance(std::span<const double> levels, int steps, std::span<float> trace) = 0;

    /// The weights of a learned connection, as [row][pre].
    [[nodiscard]] virtual std::vector<std::int8_t> learned_weights(std::size_t connection) const = 0;
    virtual void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) = 0;

    virtual void archive(StateArchive& state) = 0;
};

} // namespace sspmap::nef
