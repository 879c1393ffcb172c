#include <algorithm>

#include "emulator/board/firmware.hpp"
#include "tests/fuzz/harness.hpp"

// An input is a series of datagrams, each after its 16-bit length. They go straight to the virtual
// board's firmware, with no socket.
using namespace sspmap;
using namespace sspmap::emulator::board;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t reply_header_bytes = 14;
    // Sanitizers take long to set up a board's memory, so one board serves every input.
    static Board board(Machine{.width = 2, .height = 2, .cores_per_chip = 2});
    Firmware firmware(board);
    for (std::span rest(data, size); rest.size() >= 2;) {
        const auto sent = rest.subspan(2, std::min<std::size_t>(rest[0] + 256U * rest[1], rest.size() - 2));
        rest = rest.subspan(2 + sent.size());
        // A copy of its own lets the sanitizer see a read past its end.
        const Bytes reply = firmware.serve(Bytes(sent.begin(), sent.end()));
        fuzz::require(reply.size() <= reply_header_bytes + 12 + most_scp_data, "a reply fits one datagram");
        fuzz::require(reply.empty() || (reply[12] == sent[12] && reply[13] == sent[13]),
                      "a reply has its request's sequence number");
    }
    for (std::uint32_t application = 0; application < 256; ++application) {
        board.stop(application);
    }
    return 0;
}
