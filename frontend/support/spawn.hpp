#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "frontend/support/descriptor.hpp"

namespace sspmap {

/// Starts a program in a session and process group of its own, with signals at their defaults.
/// `streams` become its standard input, output and error, with -1 for /dev/null. `environment` adds to
/// this process's own. Throws std::system_error if it cannot start.
[[nodiscard]] pid_t spawn(std::vector<std::string> arguments, const std::array<int, 3>& streams,
                          std::vector<std::string> environment = {},
                          const std::filesystem::path& directory = {});

/// Waits for a child to end, and returns its wait status.
int reap(pid_t child);

/// Runs a shell script if this process dies while the object lives. Unlike a signal handler it works
/// after SIGKILL, and takes nothing away from a program that embeds the library.
class LastWill {
public:
    /// The script sees `argument` as $1, and the last thing told as $told.
    LastWill(std::string_view script, const std::string& argument);
    ~LastWill();
    LastWill(const LastWill&) = delete;
    LastWill& operator=(const LastWill&) = delete;

    void tell(const std::string& word) const { lifeline_.second.write(word + "\n"); }

private:
    std::pair<Descriptor, Descriptor> lifeline_; ///< the shell waits for the end of this pipe
    pid_t shell_;
};

} // namespace sspmap
