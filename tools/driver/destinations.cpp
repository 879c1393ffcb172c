#include "tools/driver/destinations.hpp"

#include <fmt/core.h>

#include "frontend/support/listing.hpp"

namespace sspmap::driver {
namespace {

namespace fs = std::filesystem;

struct Use {
    OptionalPath folder;
    std::string_view content;
    bool written = false;
};

fs::path resolved(const fs::path& path) {
    std::error_code ignored; // an unusable path is refused when it is opened
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

void require_tables_survive(const Job& job, const Use& use) {
    for (const JobTable& entry : job.tables) {
        const fs::path inside = resolved(entry.table.name()).lexically_relative(resolved(*use.folder));
        if (!listing::is_valid_name(inside.string()) || !fs::is_directory(*use.folder)) {
            continue;
        }
        if (const auto written = listing::read(*use.folder); written && written->contains(inside.string())) {
            throw UserError({entry.table.name()},
                            fmt::format("the new {} would replace this table", use.content),
                            "write to another folder");
        }
    }
}

} // namespace

void require_safe_destinations(const Program& program, const Job& job, const RunOptions& options,
                               const OptionalPath& out) {
    const Use uses[] = {{program.origin(), "compiled program"},  {options.load_state, "state"},
                        {options.load_weights, "weights"},       {options.save_state, "state", true},
                        {options.save_weights, "weights", true}, {out, "results", true}};
    for (const Use& use : uses) {
        if (!use.written || !use.folder) {
            continue;
        }
        for (const Use& earlier : std::span(uses, &use)) {
            if (earlier.folder && earlier.content != use.content &&
                resolved(*use.folder) / "" == resolved(*earlier.folder) / "") {
                throw UserError(
                    {use.folder->string()},
                    fmt::format("the {} would replace the {} in this folder", use.content, earlier.content),
                    "give each a folder of its own");
            }
        }
        require_tables_survive(job, use);
    }
}

} // namespace sspmap::driver
