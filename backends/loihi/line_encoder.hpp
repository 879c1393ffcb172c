#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/loihi/image.hpp"
#include "frontend/support/state.hpp"

namespace sspmap::backends::loihi {

/// The number of the host's sources, which is also the SourceId of the first neuron.
[[nodiscard]] SourceId count_host_sources(const Image& image);

/// The encoder's next steps, source by source, in a form that suits vector code. At each step a source adds
/// its rate to its phase. If that completes a turn, it sends its payload and keeps the rest.
struct SourcePacing {
    static constexpr std::uint32_t turn = 1U << 31U;

    explicit SourcePacing(std::size_t sources) : phases(sources), rates(sources), payloads(sources) {}

    std::vector<std::uint32_t> phases;
    std::vector<std::uint32_t> rates;
    std::vector<std::int32_t> payloads;
};

/// Turns the levels of the host's lines into what its sources send, step by step.
///
/// A spiking line is a first-order sigma-delta in integers: its on spikes less its off spikes stay within
/// a half of the sum of its levels, and it is silent at level 0. A graded line sends round(level * 2^bits).
class LineEncoder {
public:
    explicit LineEncoder(const Image& image);

    /// Sets the levels, one for each line, for the steps that follow. They are clipped to [-1, 1].
    void hold(std::span<const double> levels);
    /// Writes one step's message for each of the host's sources: a payload, 1 for a spike, or 0 for none.
    void step(std::span<std::int32_t> sent);
    /// Describes what `step` would send from now on, while the levels hold.
    void pace(SourcePacing& pacing) const;
    /// Moves on as that many calls of `step` would.
    void skip(std::uint32_t steps);
    void archive(StateArchive& state);

private:
    std::vector<std::int32_t> fraction_bits_;
    std::vector<std::int32_t> levels_;    ///< in fixed point
    std::vector<std::int32_t> residuals_; ///< what a spiking line has yet to send
};

} // namespace sspmap::backends::loihi
