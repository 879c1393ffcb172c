#include "frontend/support/spawn.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sspmap {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

void inherit_the_rest(std::vector<std::string>& environment) {
    const std::vector<std::string> given = environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view setting = *entry;
        const std::string_view name = setting.substr(0, setting.find('=') + 1);
        if (std::ranges::none_of(given, [&](const std::string& own) { return own.starts_with(name); })) {
            environment.emplace_back(setting);
        }
    }
}

} // namespace

pid_t spawn(std::vector<std::string> arguments, const std::array<int, 3>& streams,
            std::vector<std::string> environment, const std::filesystem::path& directory) {
    inherit_the_rest(environment);
    std::string& program = arguments.at(0);
    if (program.find('/') != std::string::npos) {
        program = std::filesystem::absolute(program); // the child looks from its own directory
    }
    const std::vector<char*> argv = pointers_to(arguments);
    const std::vector<char*> envp = pointers_to(environment);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) {
        if (streams[stream] < 0) {
            posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
        } else {
            posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
        }
    }
    if (!directory.empty()) {
        posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
    }

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t child = 0;
    const int cause = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), envp.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (cause != 0) {
        throw std::system_error(cause, std::generic_category(), "cannot start " + program);
    }
    return child;
}

int reap(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

LastWill::LastWill(std::string_view script, const std::string& argument)
    : lifeline_(Descriptor::pipe()),
      shell_(spawn(
          {"/bin/sh", "-c",
           "PATH=/usr/bin:/bin:$PATH; told=; while read -r word; do told=$word; done; " + std::string(script),
           "sh", argument},
          {lifeline_.first.number(), -1, -1})) {}

LastWill::~LastWill() {
    kill(shell_, SIGKILL);
    reap(shell_);
}

} // namespace sspmap
