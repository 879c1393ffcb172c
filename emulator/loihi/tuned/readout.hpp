#pragma once

#include <cstdint>
#include <vector>

#include "emulator/loihi/tuned/fan.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Consecutive probes that are summed together, from the spikes that reach them.
struct Readout {
    static constexpr std::uint32_t most_probes = 128;

    std::uint32_t first_probe = 0;
    std::vector<double> scales;
    Fan<Point> points;
};

[[nodiscard]] std::vector<Readout> make_readouts(const backends::loihi::Probes& probes, const Layout& layout);

} // namespace sspmap::emulator::loihi::tuned
