#include <filesystem>
#include <iostream>

#include "frontend/support/files.hpp"
#include "frontend/support/limits.hpp"
#include "tests/fuzz/harness.hpp"

/// Feeds a harness every file of a folder.
int main(int count, char** arguments) try {
    sspmap::fuzz::require(count == 2, "name one folder of inputs");
    int replayed = 0;
    for (const auto& file : std::filesystem::directory_iterator(arguments[1])) {
        std::cerr << file.path().string() << '\n';
        const std::string bytes = sspmap::read_file(file, sspmap::limits::mebibyte);
        LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
        ++replayed;
    }
    return replayed > 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
