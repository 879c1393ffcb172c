#include "tools/driver/options.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "frontend/support/json.hpp"

namespace sspmap::driver {
namespace {

template <typename Choice>
Choice choose(std::string_view what, std::string_view name, const std::vector<std::string>& names) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw UserError({}, fmt::format("there is no {} \"{}\"", what, name), suggest(name, names));
    }
    return static_cast<Choice>(found - names.begin());
}

} // namespace

const std::string& name_of(Target target) {
    return target_names.at(static_cast<std::size_t>(target));
}

const std::string& name_of(Level level) {
    return level_names.at(static_cast<std::size_t>(level));
}

const std::string& name_of(ExportFormat format) {
    return format_names.at(static_cast<std::size_t>(format));
}

Target target_named(std::string_view name) {
    return choose<Target>("target", name, target_names);
}

Level level_named(std::string_view name) {
    return choose<Level>("level", name, level_names);
}

ExportFormat format_named(std::string_view name) {
    return choose<ExportFormat>("export format", name, format_names);
}

std::string_view version() {
    return SSPMAP_VERSION;
}

} // namespace sspmap::driver
