// sspmap-board: a virtual SpiNNaker machine that serves SCP on the loopback address alone.

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <system_error>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "emulator/board/firmware.hpp"
#include "frontend/support/random.hpp"

namespace {

using namespace sspmap;
using namespace sspmap::emulator::board;

struct Settings {
    std::uint16_t port = 17893;
    std::string machine_file;
    double lost_share = 0;
    std::uint64_t seed = 0;
};

/// The socket lasts as long as the program.
int listen_on_loopback(std::uint16_t& port) {
    const int descriptor = socket(AF_INET, SOCK_DGRAM, 0);
    if (descriptor < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot open a socket");
    }
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(descriptor, generic, size) != 0 || getsockname(descriptor, generic, &size) != 0) {
        throw UserError({}, fmt::format("cannot listen on 127.0.0.1:{}: {}", port, std::strerror(errno)),
                        "choose another --port, or 0 for any free one");
    }
    port = ntohs(address.sin_port);
    return descriptor;
}

/// Runs the cores for about a millisecond of the host's time. False once they have nothing to do.
bool run_briefly(Board& board) {
    const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (board.step()) {
        if (std::chrono::steady_clock::now() > until) {
            return true;
        }
    }
    return false;
}

[[noreturn]] void serve(Settings settings) {
    Machine machine = settings.machine_file.empty() ? Machine{.width = 8, .height = 8}
                                                    : mapping::spinnaker::read_machine(settings.machine_file);
    machine.cores_per_chip = mapping::spinnaker::core_count - 1; // that field only limits the compiler
    Board board(machine);
    Firmware firmware(board);
    Random random(settings.seed);
    pollfd waiting{.fd = listen_on_loopback(settings.port), .events = POLLIN};
    fmt::print("listening at spinnaker://127.0.0.1:{}\n", settings.port);
    std::fflush(stdout);
    while (true) {
        if (poll(&waiting, 1, run_briefly(board) ? 0 : -1) <= 0) {
            continue;
        }
        std::array<std::uint8_t, 2048> datagram{};
        sockaddr sender{};
        socklen_t size = sizeof sender;
        const ssize_t bytes =
            recvfrom(waiting.fd, datagram.data(), datagram.size(), MSG_DONTWAIT, &sender, &size);
        const Bytes reply = firmware.serve(std::span(datagram).first(std::max<ssize_t>(bytes, 0)));
        if (!reply.empty() && random.uniform() >= settings.lost_share) {
            sendto(waiting.fd, reply.data(), reply.size(), 0, &sender, size);
        }
    }
}

} // namespace

int main(int argc, char** argv) try {
    Settings settings;
    CLI::App app("A virtual SpiNNaker board on 127.0.0.1. It runs ARM programs instruction by instruction.");
    app.add_option("--port", settings.port, "UDP port; 0 takes any free one")->capture_default_str();
    app.add_option("--machine", settings.machine_file, "A machine description; a SpiNN-5 by default");
    app.add_option("--lose-replies", settings.lost_share, "The share of replies to lose")
        ->check(CLI::Range(0.0, 1.0));
    app.add_option("--seed", settings.seed, "Picks which replies are lost");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    serve(settings);
} catch (const UserError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
} catch (const std::exception& error) {
    std::fprintf(stderr, "sspmap-board: %s\n", error.what());
    return 1;
}
