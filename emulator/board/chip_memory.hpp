#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "backends/spinnaker/kernel/hardware.hpp"

namespace sspmap::emulator::board {

namespace hardware = backends::spinnaker::hardware;

/// Real chips number their cores in no fixed way, so this one does not use the obvious one.
[[nodiscard]] constexpr int physical_number(int core) {
    return (core + 7) % 18;
}

/// What the cores of one chip share, set up as the firmware leaves it.
class ChipMemory {
public:
    /// The firmware's own part of SDRAM, above the heap.
    static constexpr std::uint32_t staging = 0x67800000;
    static constexpr std::uint32_t tag_table = 0x67900000;

    ChipMemory() : sdram_(static_cast<std::uint8_t*>(std::calloc(hardware::sdram_bytes, 1))) {
        if (!sdram_) {
            throw std::bad_alloc();
        }
        put<std::uint16_t>(hardware::variables::clock_mhz, 200);
        put(hardware::variables::tag_table, tag_table);
        for (int core = 0; core < 18; ++core) {
            put<std::uint8_t>(hardware::variables::virtual_numbers + physical_number(core), core);
            put<std::uint8_t>(hardware::variables::virtual_numbers + 20 + core, physical_number(core));
            record(core, hardware::record::physical_number) = physical_number(core);
        }
    }

    /// Null unless all the bytes are in SDRAM or in System RAM.
    [[nodiscard]] std::uint8_t* find(std::uint32_t address, std::uint64_t bytes) {
        const std::uint32_t in_sdram = (address & ~hardware::unbuffered) - hardware::sdram;
        const std::uint32_t in_system_ram = (address | hardware::unbuffered) - hardware::system_ram;
        if (in_sdram + bytes <= hardware::sdram_bytes) {
            return sdram_.get() + in_sdram;
        }
        return in_system_ram + bytes <= hardware::system_ram_bytes ? system_ram_.data() + in_system_ram
                                                                   : nullptr;
    }

    /// These three take an address that is known to exist.
    template <typename T>
    void put(std::uint32_t address, T value) {
        std::memcpy(find(address, sizeof value), &value, sizeof value);
    }
    [[nodiscard]] std::uint32_t word(std::uint32_t address) {
        std::uint32_t value = 0;
        std::memcpy(&value, find(address, sizeof value), sizeof value);
        return value;
    }
    [[nodiscard]] std::uint8_t& record(int core, std::uint32_t field) {
        return *find(hardware::record::base + hardware::record::bytes * core + field, 1);
    }

    [[nodiscard]] hardware::State state(int core) {
        return static_cast<hardware::State>(record(core, hardware::record::state));
    }
    void set_state(int core, hardware::State state) {
        record(core, hardware::record::state) = static_cast<std::uint8_t>(state);
    }

    [[nodiscard]] static constexpr std::uint32_t tag_address(std::uint32_t application, std::uint32_t tag) {
        return tag_table + 4 * (application << 8 | tag);
    }

    std::uint32_t flags = 0; ///< the system controller's, one for each core

private:
    struct Free {
        void operator()(void* memory) const { std::free(memory); }
    };

    std::unique_ptr<std::uint8_t, Free> sdram_; ///< from calloc, so that untouched pages cost nothing
    std::vector<std::uint8_t> system_ram_ = std::vector<std::uint8_t>(hardware::system_ram_bytes);
};

} // namespace sspmap::emulator::board
