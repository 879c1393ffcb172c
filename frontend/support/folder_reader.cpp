#include <algorithm>

#include <fcntl.h>
#include <fmt/core.h>

#include "frontend/support/descriptor.hpp"
#include "frontend/support/error.hpp"
#include "frontend/support/folder.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/listing.hpp"
#include "frontend/support/text.hpp"

namespace sspmap {

namespace fs = std::filesystem;

struct FolderReader::Contents {
    fs::path folder;
    listing::Listing files;
    bool arriving = false;

    [[nodiscard]] std::string shown(const std::string& name) const { return folder / printable(name, 255); }

    [[noreturn]] void refuse(const std::string& name, const std::string& problem) const {
        throw UserError({shown(name)}, problem,
                        "copy the whole folder again unchanged, or make it again with sspmap");
    }

    /// Where a listed file is, once its kind and size are known to be right.
    [[nodiscard]] fs::path locate(const std::string& name) const {
        const auto listed = files.find(name);
        if (listed == files.end()) {
            throw UserError(
                {folder}, fmt::format("sspmap wrote no {} into this folder", in_quotes(name)),
                "check that it is the right kind of folder, such as one made by `sspmap compile`");
        }
        const fs::path waiting = fs::path(listing::arriving_name) / name;
        const bool waits = arriving && listing::type_at(folder, waiting) != fs::file_type::not_found;
        const fs::path relative = waits ? waiting : fs::path(name);
        if (const auto type = listing::type_at(folder, relative); type != fs::file_type::regular) {
            refuse(name, type == fs::file_type::not_found
                             ? "the file is missing"
                             : "this is a link or a folder, not the file that sspmap wrote");
        }
        const std::size_t written = listed->second.bytes;
        if (const std::size_t bytes = fs::file_size(folder / relative); bytes != written) {
            refuse(name, fmt::format("the file was {}: it has {} bytes, and sspmap wrote {}",
                                     bytes < written ? "truncated or edited" : "edited", bytes, written));
        }
        return folder / relative;
    }

    [[nodiscard]] Descriptor open(const std::string& name) const {
        Descriptor file(locate(name), O_RDONLY | O_NOFOLLOW, shown(name));
        if (file.size() > limits::folder_file_bytes) {
            refuse(name, fmt::format("the file is larger than the limit of {} MiB",
                                     limits::folder_file_bytes / limits::mebibyte));
        }
        return file;
    }

    void require_unchanged(const std::string& name, const listing::Fingerprint& found) const {
        if (found != files.at(name)) {
            refuse(name, "the file was edited or damaged: its checksum is not the one that sspmap wrote");
        }
    }
};

FolderReader::FolderReader(const fs::path& folder) : contents_(std::make_unique<Contents>(Contents{folder})) {
    if (std::error_code ignored; !fs::is_directory(folder, ignored)) {
        throw UserError({folder}, "there is no such folder", "check the path");
    }
    auto files = listing::read_arriving(folder);
    contents_->arriving = files.has_value();
    if (!files) {
        files = listing::read(folder);
    }
    if (!files) {
        throw UserError({folder},
                        fmt::format("the folder has no {}, so sspmap did not write it", listing::file_name),
                        "name a folder made by `sspmap compile`, with all its files");
    }
    contents_->files = std::move(*files);
    for (const auto& [name, print] : contents_->files) {
        (void)contents_->locate(name);
    }
}

FolderReader::~FolderReader() = default;

const fs::path& FolderReader::path() const {
    return contents_->folder;
}

bool FolderReader::has(const std::string& name) const {
    return contents_->files.contains(name);
}

void FolderReader::verify() const {
    for (const auto& [name, print] : contents_->files) {
        contents_->require_unchanged(name, listing::fingerprint_file(contents_->locate(name)));
    }
}

std::string FolderReader::read_text(const std::string& name) const {
    const Descriptor file = contents_->open(name);
    std::string bytes(file.size(), '\0');
    bytes.resize(file.read(bytes));
    contents_->require_unchanged(name, listing::fingerprint({bytes}));
    return bytes;
}

void FolderReader::read_values(const std::string& name, const NpyType& type,
                               const std::function<void*(std::size_t)>& allocate) const {
    const Descriptor file = contents_->open(name);
    const std::size_t file_bytes = file.size();
    std::string start(std::min<std::size_t>(file_bytes, 4096), '\0'); // holds any plain array's header
    start.resize(file.read(start));
    const NpyHeader header = parse_npy_header(start, file_bytes, contents_->shown(name));
    require_plain(header, type, contents_->shown(name));

    const std::span values(static_cast<char*>(allocate(header.records)), header.records * type.bytes);
    std::size_t filled = values.empty() ? 0 : start.copy(values.data(), values.size(), header.data_offset);
    filled += file.read(values.subspan(filled));
    start.resize(header.data_offset);
    contents_->require_unchanged(name, listing::fingerprint({start, {values.data(), filled}}));
}

} // namespace sspmap
