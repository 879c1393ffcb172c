#pragma once

#include <cstdint>

namespace sspmap::emulator::board {

inline constexpr int interrupt_entry_cycles = 3;
inline constexpr int failed_condition_cycles = 1;

/// What one ARM instruction costs on an ARM9E with code and data in tightly coupled memory. The table is in
/// docs/spinnaker.md.
struct Timing {
    enum class Kind : std::uint8_t {
        Ordinary,
        Sleep,           ///< waits for an interrupt
        Configure,       ///< any other write to the system coprocessor
        SetsStatus,      ///< may unmask an interrupt
        ExceptionReturn, ///< likewise
    };

    std::uint8_t cycles = 1;
    Kind kind = Kind::Ordinary;
    std::uint8_t result_stall = 0; ///< if the next instruction reads one of `results`
    bool multiplies = false;
    std::uint16_t reads = 0;        ///< one bit for each register
    std::uint16_t accumulators = 0; ///< read too, but with no stall after another multiply
    std::uint16_t results = 0;
};

[[nodiscard]] Timing timing_of(std::uint32_t instruction);

[[nodiscard]] bool condition_holds(std::uint32_t instruction, std::uint32_t status);

} // namespace sspmap::emulator::board
