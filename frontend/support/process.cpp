#include "frontend/support/process.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "frontend/support/limits.hpp"
#include "frontend/support/spawn.hpp"

namespace sspmap {
namespace {

using Clock = std::chrono::steady_clock;
using LineSink = std::function<void(std::string_view)>;

constexpr int tick_ms = 20;
constexpr std::size_t kept_bytes = limits::mebibyte;

/// What Child::stop does, for when we are no longer there to do it. $1 is the grace in tenths of a second.
constexpr std::string_view stop_group = R"([ -n "$told" ] && kill -TERM "-$told" || exit
left=$1
while [ "$left" -gt 0 ] && kill -0 "$told"; do sleep 0.1; left=$((left - 1)); done
kill -KILL "-$told")";

/// The end of what a child has written to one stream.
struct Stream {
    Descriptor pipe;
    std::string text;
    std::size_t unfinished_bytes = 0; ///< of the last line

    void receive(const LineSink& on_line) {
        std::array<char, 65536> buffer;
        const ssize_t count = ::read(pipe.number(), buffer.data(), buffer.size());
        if (count == 0) {
            pipe = {};
        }
        if (text.size() > 2 * kept_bytes) {
            text.erase(0, text.size() - kept_bytes);
        }
        for (const char byte : std::string_view(buffer.data(), std::max<ssize_t>(count, 0))) {
            if (byte == '\n') {
                finish_line(on_line);
            } else {
                ++unfinished_bytes;
            }
            text += byte;
        }
    }

    void finish_line(const LineSink& on_line) {
        const std::size_t length = std::min(std::exchange(unfinished_bytes, 0), text.size());
        if (on_line) {
            on_line(std::string_view(text).substr(text.size() - length));
        }
    }
};

class Child {
public:
    explicit Child(const ChildProgram& program)
        : grace_(program.grace), will_(stop_group, std::to_string(program.grace.count() / 100)) {
        auto [output_end, child_output] = Descriptor::pipe();
        auto [errors_end, child_errors] = Descriptor::pipe();
        output.pipe = std::move(output_end);
        errors.pipe = std::move(errors_end);
        id_ = spawn(program.arguments, {-1, child_output.number(), child_errors.number()},
                    program.environment, program.directory);
        will_.tell(std::to_string(id_));
    }

    ~Child() {
        if (id_ != 0) {
            stop();
        }
    }

    /// It stays a zombie until stop(), so that no other process can take its group's id.
    [[nodiscard]] bool ended() const {
        siginfo_t info{};
        return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
    }

    /// Waits a little for output, and says whether there was any.
    bool listen(int wait_ms, const LineSink& on_line) {
        std::array<pollfd, 2> ends{{{output.pipe.number(), POLLIN, 0}, {errors.pipe.number(), POLLIN, 0}}};
        const bool closed = ends[0].fd < 0 && ends[1].fd < 0;
        if (poll(ends.data(), ends.size(), closed ? std::min(wait_ms, 1) : wait_ms) <= 0) {
            return false;
        }
        if (ends[0].revents != 0) {
            output.receive(on_line);
        }
        if (ends[1].revents != 0) {
            errors.receive({});
        }
        return true;
    }

    /// Ends the whole group, and returns the leader's wait status.
    int stop() {
        kill(-id_, SIGTERM);
        for (const auto deadline = Clock::now() + grace_; !ended() && Clock::now() < deadline;) {
            listen(tick_ms, {});
        }
        kill(-id_, SIGKILL);
        return reap(std::exchange(id_, 0));
    }

    Stream output;
    Stream errors;

private:
    std::chrono::milliseconds grace_;
    LastWill will_;
    pid_t id_ = 0;
};

/// False if the child stalled.
bool follow(Child& child, const ChildProgram& program) {
    for (auto heard = Clock::now(); !child.ended();) {
        if (child.listen(tick_ms, program.on_line)) {
            heard = Clock::now();
        } else if (Clock::now() - heard > program.stall_timeout) {
            return false;
        }
        if (program.on_wait) {
            program.on_wait();
        }
    }
    return true;
}

} // namespace

std::string ChildResult::describe() const {
    switch (ending) {
    case Ending::Exited:
        return fmt::format("exited with status {}", code);
    case Ending::Signalled:
        return fmt::format("was ended by signal {} ({})", code, strsignal(code));
    case Ending::Stalled:
        return "stopped answering, and was ended";
    case Ending::NotStarted:
        break;
    }
    return "could not be started: " + std::generic_category().message(code);
}

ChildResult run_child(const ChildProgram& program) {
    using enum ChildResult::Ending;
    std::optional<Child> child;
    try {
        child.emplace(program);
    } catch (const std::system_error& error) {
        return {NotStarted, error.code().value()};
    }
    const bool finished = follow(*child, program);
    const int status = child->stop();
    // Bounded, since a process that left the group could write for ever.
    for (int reads = 0; reads < 64 && child->listen(0, program.on_line); ++reads) {
    }
    if (child->output.unfinished_bytes > 0) {
        child->output.finish_line(program.on_line);
    }
    const auto ending = WIFSIGNALED(status) ? Signalled : Exited;
    return {finished ? ending : Stalled, ending == Signalled ? WTERMSIG(status) : WEXITSTATUS(status),
            std::move(child->output.text), std::move(child->errors.text)};
}

} // namespace sspmap
