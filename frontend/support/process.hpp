#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sspmap {

/// A program to run with no shell and no standard input.
struct ChildProgram {
    std::vector<std::string> arguments;   ///< the first names the program, which is looked up on PATH
    std::vector<std::string> environment; ///< "NAME=value", added to this process's own
    std::filesystem::path directory;      ///< empty for the current one
    /// The program is stopped once it has written nothing for this long.
    std::chrono::milliseconds stall_timeout = std::chrono::seconds(120);
    /// To stop it, its group gets SIGTERM, this long to tidy up, and then SIGKILL.
    std::chrono::milliseconds grace = std::chrono::seconds(5);
    /// Sees each line of standard output as it comes. If it throws, the program is stopped.
    std::function<void(std::string_view)> on_line;
    /// Called many times a second, to look for an interrupt. If it throws, the program is stopped.
    std::function<void()> on_wait;
};

struct ChildResult {
    enum class Ending { Exited, Signalled, Stalled, NotStarted };

    Ending ending = Ending::Exited;
    int code = 0;       ///< the exit status, the signal, or errno when not started
    std::string output; ///< the end of standard output: at least its last MiB
    std::string errors; ///< the same of standard error

    [[nodiscard]] bool succeeded() const { return ending == Ending::Exited && code == 0; }
    /// Such as "exited with status 3" or "could not be started: No such file or directory".
    [[nodiscard]] std::string describe() const;
};

/// Runs a program in a process group of its own. No member of that group outlives the call, nor this
/// process if it is interrupted or killed meanwhile.
[[nodiscard]] ChildResult run_child(const ChildProgram& program);

} // namespace sspmap
