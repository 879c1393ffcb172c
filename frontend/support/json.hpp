#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/support/error.hpp"

namespace sspmap {

/// A JSON value that knows where it was written. Asking for the wrong type or range is a UserError there.
/// Copies are cheap and keep the document alive.
class JsonValue {
public:
    /// Allows comments and a byte-order mark. Refuses repeated keys, and sizes past the stated limits.
    [[nodiscard]] static JsonValue parse(std::string_view text, const std::string& file);

    [[nodiscard]] Location where() const;
    /// The key of a member, and where that key was written.
    [[nodiscard]] const std::string& key() const;
    [[nodiscard]] Location key_where() const;

    [[nodiscard]] bool is_object() const;
    [[nodiscard]] bool is_array() const;
    [[nodiscard]] bool is_string() const;
    [[nodiscard]] bool is_number() const;
    [[nodiscard]] bool is_null() const;

    [[nodiscard]] const std::string& string() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t most) const;
    [[nodiscard]] bool boolean() const;
    /// The index of this string among the choices.
    [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> choices) const;

    [[nodiscard]] std::vector<JsonValue> items() const;
    /// In the order written.
    [[nodiscard]] std::vector<JsonValue> members() const;
    [[nodiscard]] JsonValue at(std::string_view key) const;
    [[nodiscard]] std::optional<JsonValue> find(std::string_view key) const;
    /// Refuses any other key, and suggests the nearest of these.
    void allow_only(const std::vector<std::string_view>& keys) const;

private:
    struct Document;
    [[nodiscard]] JsonValue node(std::size_t index) const;
    [[nodiscard]] std::vector<JsonValue> children(std::size_t first, std::size_t count) const;

    std::shared_ptr<const Document> document_;
    std::size_t index_ = 0;
};

/// `did you mean "x"?` when a known name is close, and otherwise a short list of the known names.
[[nodiscard]] std::string suggest(std::string_view written, const std::vector<std::string>& known);

} // namespace sspmap
