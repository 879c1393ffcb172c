#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace sspmap {

/// All of a user's file or pipe, or of standard input for "-". One that cannot be read, or is larger than
/// `most_bytes`, is a UserError.
[[nodiscard]] std::string read_file(const std::filesystem::path& file, std::size_t most_bytes);

/// What messages call a file: its path, or "<stdin>" for "-".
[[nodiscard]] std::string display_name(const std::filesystem::path& file);

/// A new private folder in the system's temporary folder, removed with all that it holds.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace sspmap
