#include "frontend/support/listing.hpp"

#include <algorithm>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "frontend/support/descriptor.hpp"
#include "frontend/support/files.hpp"
#include "frontend/support/json.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::listing {
namespace {

namespace fs = std::filesystem;

constexpr int version = 1;

class Hasher {
public:
    Hasher() { XXH3_64bits_reset(&state_); }

    void add(std::string_view bytes) {
        XXH3_64bits_update(&state_, bytes.data(), bytes.size());
        bytes_ += bytes.size();
    }

    [[nodiscard]] Fingerprint finish() const {
        return {bytes_, fmt::format("{:016x}", XXH3_64bits_digest(&state_))};
    }

private:
    XXH3_state_t state_{};
    std::size_t bytes_ = 0;
};

std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (const unsigned char byte : text) {
        const bool plain = byte >= 0x20 && byte != '"' && byte != '\\';
        quoted += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\u{:04x}", byte);
    }
    return quoted + '"';
}

Listing parse(const JsonValue& root) {
    (void)root.at("format").choice({"sspmap-folder"});
    const JsonValue stored = root.at("version");
    if (const auto found = stored.integer(1, 1'000'000'000); found > version) {
        throw UserError(
            stored.where(),
            fmt::format("the folder has format version {}, from a newer sspmap; this one reads version {}",
                        found, version),
            "upgrade sspmap, or make the folder again with this one");
    }
    root.allow_only({"format", "version", "files"});
    Listing files;
    for (const JsonValue& file : root.at("files").members()) {
        if (!is_valid_name(file.key())) {
            throw UserError(file.key_where(), in_quotes(file.key()) + " is not a name inside the folder",
                            "the list was edited; make the folder again");
        }
        files[file.key()] = {static_cast<std::size_t>(file.at("bytes").integer(0, INT64_MAX)),
                             file.at("xxh3").string()};
    }
    return files;
}

} // namespace

Fingerprint fingerprint(std::initializer_list<std::string_view> parts) {
    Hasher hasher;
    for (const std::string_view part : parts) {
        hasher.add(part);
    }
    return hasher.finish();
}

Fingerprint fingerprint_file(const fs::path& file) {
    const Descriptor input(file, O_RDONLY | O_NOFOLLOW, file);
    std::vector<char> buffer(std::min<std::size_t>(input.size() + 1, 262144));
    Hasher hasher;
    while (const std::size_t count = input.read(buffer)) {
        hasher.add({buffer.data(), count});
    }
    return hasher.finish();
}

bool is_valid_name(std::string_view name) {
    const fs::path path = name;
    const auto is_plain = [](const fs::path& part) {
        return !part.empty() && part != "." && part != ".." && !part.native().starts_with(".sspmap-");
    };
    return !name.empty() && name != file_name && name.find('\0') == std::string_view::npos &&
           name.find("//") == std::string_view::npos && path.is_relative() &&
           std::ranges::all_of(path, is_plain) && decode_utf8(name);
}

fs::file_type type_at(const fs::path& folder, const fs::path& name) {
    fs::path path = folder;
    fs::file_type type = fs::file_type::directory;
    for (const fs::path& part : name) {
        if (type != fs::file_type::directory) {
            return type == fs::file_type::not_found ? type : fs::file_type::symlink;
        }
        std::error_code fault;
        type = fs::symlink_status(path /= part, fault).type();
        if (type == fs::file_type::none) {
            throw_file_error(fault.value(), path, "reach it");
        }
    }
    return type;
}

std::string format(const Listing& files) {
    std::string lines;
    for (const auto& [name, print] : files) {
        lines += fmt::format(R"({}    {}: {{"bytes": {}, "xxh3": "{}"}})", lines.empty() ? "" : ",\n",
                             json_string(name), print.bytes, print.xxh3);
    }
    return fmt::format(
        "{{\n  \"format\": \"sspmap-folder\",\n  \"version\": {},\n  \"files\": {{\n{}\n  }}\n}}\n", version,
        lines);
}

std::optional<Listing> read(const fs::path& folder) {
    const fs::file_type type = type_at(folder, file_name);
    if (type == fs::file_type::not_found) {
        return std::nullopt;
    }
    const fs::path file = folder / file_name;
    if (type != fs::file_type::regular) {
        throw UserError({file}, "this is a link or a folder, not the file that sspmap wrote",
                        "make the folder again");
    }
    return parse(JsonValue::parse(read_file(file, limits::json_bytes), file));
}

std::optional<Listing> read_arriving(const fs::path& folder) {
    return type_at(folder, arriving_name) == fs::file_type::directory ? read(folder / arriving_name)
                                                                      : std::nullopt;
}

} // namespace sspmap::listing
