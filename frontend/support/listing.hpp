#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

/// The list of files that sspmap wrote into a folder, shared by FolderWriter and FolderReader.
namespace sspmap::listing {

inline constexpr const char* file_name = "sspmap-contents.json";
/// A finished output waits in this subfolder while its files move to their places, and its listing moves
/// last.
inline constexpr const char* arriving_name = ".sspmap-arriving";

struct Fingerprint {
    std::size_t bytes = 0;
    std::string xxh3; ///< 64 bits in hexadecimal

    bool operator==(const Fingerprint&) const = default;
};
using Listing = std::map<std::string, Fingerprint>;

[[nodiscard]] Fingerprint fingerprint(std::initializer_list<std::string_view> parts);
[[nodiscard]] Fingerprint fingerprint_file(const std::filesystem::path& file);

/// A relative path that stays inside its folder, and is none of the names above.
[[nodiscard]] bool is_valid_name(std::string_view name);

/// What is at `name`, with no link followed. A link or file in place of one of its folders counts as a link.
[[nodiscard]] std::filesystem::file_type type_at(const std::filesystem::path& folder,
                                                 const std::filesystem::path& name);

[[nodiscard]] std::string format(const Listing& files);
/// Empty if the folder has none. One that is damaged or newer is a UserError.
[[nodiscard]] std::optional<Listing> read(const std::filesystem::path& folder);
/// That of an output whose move was cut short.
[[nodiscard]] std::optional<Listing> read_arriving(const std::filesystem::path& folder);

} // namespace sspmap::listing
