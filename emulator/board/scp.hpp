#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// SpiNNaker's command protocol: SCP inside SDP inside one UDP datagram.
namespace sspmap::emulator::board {

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::size_t most_scp_data = 256;

enum class Result : std::uint16_t {
    Ok = 0x80,
    BadLength,
    BadChecksum,
    BadCommand,
    BadArgument,
    BadPort,
    NoRoute = 0x87,
    BadCore
};

struct Request {
    bool wants_reply = false;
    std::uint8_t tag = 0;
    std::uint8_t destination = 0; ///< port << 5 | core
    std::uint8_t source = 0;
    std::uint8_t x = 0;
    std::uint8_t y = 0;
    std::uint8_t source_x = 0;
    std::uint8_t source_y = 0;
    std::uint16_t command = 0;
    std::uint16_t sequence = 0;
    bool well_sized = false; ///< it has all three arguments, and not too much data
    std::array<std::uint32_t, 3> arguments{};
    std::span<const std::uint8_t> data; ///< within the datagram
};

struct Reply {
    Result result = Result::Ok;
    Bytes data;

    /// Appends little-endian numbers.
    Reply& add(std::integral auto... values) {
        const auto add_one = [&](auto value) {
            for (std::size_t byte = 0; byte < sizeof value; ++byte) {
                data.push_back(static_cast<std::uint8_t>(value >> (8 * byte)));
            }
        };
        (add_one(values), ...);
        return *this;
    }
};

/// Nothing if the datagram is too short to answer.
[[nodiscard]] std::optional<Request> parse_request(std::span<const std::uint8_t> datagram);

[[nodiscard]] Bytes format_reply(const Request& request, const Reply& reply);

} // namespace sspmap::emulator::board
