#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "emulator/board/board.hpp"
#include "emulator/board/scp.hpp"

namespace sspmap::emulator::board {

/// What a booted SC&MP 4 does for the commands that loading and running need.
class Firmware {
public:
    explicit Firmware(Board& board);

    /// The answer to any datagram, or nothing if it gets none.
    [[nodiscard]] Bytes serve(std::span<const std::uint8_t> datagram);

private:
    /// Part of a chip's SDRAM or routing table.
    struct Block {
        std::uint32_t size = 0;
        std::uint32_t application = 0;
        std::uint32_t tag = 0;
    };
    /// Blocks by their start, between two bounds.
    struct Heap {
        std::uint32_t first = 0;
        std::uint32_t end = 0;
        std::map<std::uint32_t, Block> blocks;

        /// The start, or 0 if there is no room.
        std::uint32_t allocate(const Block& block);
        [[nodiscard]] std::uint32_t largest_gap() const;
    };
    struct Monitor {
        int parent_link = 7; ///< toward chip (0, 0), which has none
        Heap sdram;
        Heap routes;
    };

    [[nodiscard]] Reply answer(ChipAt chip, const Request& request);
    [[nodiscard]] Reply read(ChipAt chip, std::uint32_t address, std::uint32_t bytes);
    [[nodiscard]] std::optional<std::uint32_t> router_register(ChipAt chip, std::uint32_t address);
    [[nodiscard]] Reply write(ChipAt chip, const Request& request);
    [[nodiscard]] Reply describe(ChipAt chip);
    [[nodiscard]] Reply allocate(ChipAt chip, const Request& request);
    [[nodiscard]] Reply load_routes(ChipAt chip, const Request& request);
    [[nodiscard]] Reply run(ChipAt chip, std::uint32_t cores_and_application);
    [[nodiscard]] Reply copy_and_run(ChipAt chip, const Request& request);
    [[nodiscard]] Reply count(ChipAt chip, const Request& request);
    [[nodiscard]] Reply signal(std::uint32_t data);
    void free_routes(ChipAt chip, std::uint32_t application);

    Board& board_;
    std::map<ChipAt, Monitor> monitors_; ///< of the chips that links reach
};

} // namespace sspmap::emulator::board
