#pragma once

#include <cstdint>

#include "backends/loihi/image.hpp"

namespace sspmap::emulator::loihi {

/// Time is counted in whole ticks of 10 ps, so that sums are the same in any order.
using Ticks = std::uint32_t;
inline constexpr double tick_seconds = 1e-11;

struct Cost {
    Ticks ticks = 0;
    double joules = 0;
};

/// What each event costs. docs/loihi.md lists the source of every figure.
struct Costs {
    Cost neuron_update;
    Cost spike;
    Cost message_out;
    Cost message_in;
    Cost synapse;
    Cost weight_update;
    Cost hop_east_west;
    Cost hop_north_south;
    Cost chip_crossing;
    Ticks barrier = 0;
    double static_watts = 0; ///< of all the chips in use
    bool estimated = false;
};

/// The costs on the machine that an image needs.
[[nodiscard]] Costs costs_of(const backends::loihi::Image& image);

} // namespace sspmap::emulator::loihi
