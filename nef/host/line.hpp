#pragma once

#include <compare>

#include "frontend/graph.hpp"

namespace sspmap::nef {

/// What the host sends on one line. Compiled folders store these numbers.
enum class LineKind {
    RealPart = 0,      ///< of coefficient `index` of an input or vector, over its bound
    ImaginaryPart = 1, ///< likewise
    Digit = 2,         ///< of number `index` of a value, scaled to [-1, 1]; 0 when silent
    Absent = 3,        ///< 1 while a value is silent
    One = 4,           ///< a constant operand
    Tick = 5,          ///< a clock that is always on
    Start = 6,         ///< on for the first `start_steps`, to load initial states
    Running = 7,       ///< on while the model's time passes
    Reading = 8,       ///< on while the outputs settle and are read
    Stage = 9,         ///< on while the memories of stage `index` take in a row
};

/// Steps for which the Start line is on.
inline constexpr int start_steps = 64;

struct HostLine {
    LineKind kind = LineKind::One;
    frontend::NodeId node = 0;
    int index = 0;
    /// Spikes are coarse, so a number can go as balanced ternary digits. The last takes the remainder.
    int digit = 0;
    int digits = 1;

    [[nodiscard]] bool is_clock() const { return kind >= LineKind::Tick; }
    auto operator<=>(const HostLine&) const = default;
};

/// What a digit at level 1 adds to its number.
[[nodiscard]] inline double digit_weight(int digit, int digits) {
    double weight = 1;
    for (int place = 0; place <= digit && place + 1 < digits; ++place) {
        weight /= 3;
    }
    return digit + 1 < digits ? 2 * weight : weight;
}

} // namespace sspmap::nef
