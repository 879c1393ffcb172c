#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// The parsed form behind JsonValue.
namespace sspmap::json_tree {

struct Place {
    int line = 1;
    int column = 1;
};

/// A run of Tree::children.
struct Children {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};
struct Array : Children {};
/// Its members are listed twice: as written, and then sorted by key.
struct Object : Children {};
struct String {
    std::uint32_t index = 0; ///< in Tree::strings
};

struct Node {
    std::variant<std::nullptr_t, bool, std::int64_t, double, String, Array, Object> value;
    Place place;
    Place key_place;
    String key;
};

/// The root is the first node, and the first string is empty.
struct Tree {
    std::string file;
    std::vector<Node> nodes;
    std::vector<std::uint32_t> children;
    std::vector<std::string> strings{""};

    [[nodiscard]] std::string_view key_of(std::uint32_t node) const { return strings[nodes[node].key.index]; }
};

[[nodiscard]] Tree parse(std::string_view text, const std::string& file);

} // namespace sspmap::json_tree
