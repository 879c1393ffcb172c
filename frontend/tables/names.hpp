#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace sspmap::frontend {

/// Finds a name as it is written, or else folded, or else with spaces, dots and underscores all alike,
/// as R and spreadsheets rewrite them.
class NameIndex {
public:
    explicit NameIndex(std::span<const std::string> names);

    /// The positions of the names that match best. More than one means that `name` is ambiguous.
    [[nodiscard]] std::span<const std::size_t> find(std::string_view name) const;

private:
    std::array<std::unordered_map<std::string, std::vector<std::size_t>>, 3> forms_;
};

} // namespace sspmap::frontend
