#include "emulator/board/scp.hpp"

#include <cstring>

namespace sspmap::emulator::board {
namespace {

constexpr std::size_t arguments_at = 14;
constexpr std::size_t data_at = 26;
constexpr std::uint8_t reply_wanted = 0x80;
constexpr std::uint8_t no_reply_wanted = 0x07;

} // namespace

std::optional<Request> parse_request(std::span<const std::uint8_t> datagram) {
    if (datagram.size() < arguments_at) {
        return std::nullopt;
    }
    Request request{.wants_reply = (datagram[2] & reply_wanted) != 0,
                    .tag = datagram[3],
                    .destination = datagram[4],
                    .source = datagram[5],
                    .x = datagram[7],
                    .y = datagram[6],
                    .source_x = datagram[9],
                    .source_y = datagram[8],
                    .command = static_cast<std::uint16_t>(datagram[10] | datagram[11] << 8),
                    .sequence = static_cast<std::uint16_t>(datagram[12] | datagram[13] << 8),
                    .well_sized = datagram.size() >= data_at && datagram.size() <= data_at + most_scp_data};
    if (request.well_sized) {
        std::memcpy(request.arguments.data(), &datagram[arguments_at], sizeof request.arguments);
        request.data = datagram.subspan(data_at);
    }
    return request;
}

Bytes format_reply(const Request& request, const Reply& reply) {
    Reply whole;
    whole.add(std::uint16_t{0}, no_reply_wanted, request.tag, request.source, request.destination,
              request.source_y, request.source_x, request.y, request.x,
              static_cast<std::uint16_t>(reply.result), request.sequence);
    whole.data.insert(whole.data.end(), reply.data.begin(), reply.data.end());
    return whole.data;
}

} // namespace sspmap::emulator::board
