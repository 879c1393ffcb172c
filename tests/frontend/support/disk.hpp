#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "frontend/support/files.hpp"

using Tree = std::map<std::string, std::string>;

inline void put(const std::filesystem::path& file, const std::string& bytes) {
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
}

inline std::string get(const std::filesystem::path& file) {
    return sspmap::read_file(file, 1U << 30U);
}

/// Every file under a folder, hidden ones too, with its bytes.
inline Tree tree_of(const std::filesystem::path& folder) {
    Tree tree;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) {
            tree[entry.path().lexically_relative(folder)] = get(entry.path());
        }
    }
    return tree;
}

/// Runs an action in a copy of this process, which exits with the status that it returns.
template <typename Action>
pid_t in_other_process(const Action& action) {
    const auto test_handler = std::signal(SIGINT, SIG_DFL);
    const pid_t child = fork();
    if (child == 0) {
        try {
            _exit(action());
        } catch (...) {
            _exit(99);
        }
    }
    std::signal(SIGINT, test_handler);
    return child;
}

/// Waits for something that another process does.
template <typename Condition>
bool eventually(const Condition& holds) {
    for (int tries = 0; tries < 6000 && !holds(); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return holds();
}
