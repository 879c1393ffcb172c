#include "frontend/support/json.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/core.h>

#include "frontend/support/json_tree.hpp"
#include "frontend/support/text.hpp"

namespace sspmap {

using json_tree::Array;
using json_tree::Object;
using json_tree::String;

struct JsonValue::Document : json_tree::Tree {
    [[nodiscard]] std::string describe(std::size_t index) const {
        const auto& value = nodes[index].value;
        if (const auto* text = std::get_if<String>(&value)) {
            return "the string " + in_quotes(strings[text->index]);
        }
        if (const auto* whole = std::get_if<std::int64_t>(&value)) {
            return fmt::format("{}", *whole);
        }
        if (const auto* real = std::get_if<double>(&value)) {
            return fmt::format("{}", *real);
        }
        if (const auto* truth = std::get_if<bool>(&value)) {
            return *truth ? "true" : "false";
        }
        if (std::holds_alternative<std::nullptr_t>(value)) {
            return "null";
        }
        return std::holds_alternative<Array>(value) ? "a list" : "an object";
    }

    [[noreturn]] void refuse(std::size_t index, const std::string& expected, const std::string& hint) const {
        const json_tree::Node& node = nodes[index];
        const std::string subject = node.key.index == 0 ? "this" : in_quotes(strings[node.key.index]);
        throw UserError({file, node.place.line, node.place.column},
                        fmt::format("{} must be {}, but it is {}", subject, expected, describe(index)), hint);
    }

    template <typename T>
    [[nodiscard]] const T& as(std::size_t index, const char* expected, const char* hint) const {
        const T* value = std::get_if<T>(&nodes[index].value);
        if (value == nullptr) {
            refuse(index, expected, hint);
        }
        return *value;
    }

    [[nodiscard]] const Object& object(std::size_t index) const {
        return as<Object>(index, "an object", R"(write it as {"key": value, ...})");
    }
};

JsonValue JsonValue::parse(std::string_view text, const std::string& file) {
    JsonValue root;
    root.document_ = std::make_shared<const Document>(Document{json_tree::parse(text, file)});
    return root;
}

JsonValue JsonValue::node(std::size_t index) const {
    JsonValue other = *this;
    other.index_ = index;
    return other;
}

std::vector<JsonValue> JsonValue::children(std::size_t first, std::size_t count) const {
    std::vector<JsonValue> values;
    values.reserve(count);
    for (const std::uint32_t index : std::span(document_->children).subspan(first, count)) {
        values.push_back(node(index));
    }
    return values;
}

Location JsonValue::where() const {
    const json_tree::Place place = document_->nodes[index_].place;
    return {document_->file, place.line, place.column};
}

const std::string& JsonValue::key() const {
    return document_->strings[document_->nodes[index_].key.index];
}

Location JsonValue::key_where() const {
    const json_tree::Place place = document_->nodes[index_].key_place;
    return {document_->file, place.line, place.column};
}

bool JsonValue::is_object() const {
    return std::holds_alternative<Object>(document_->nodes[index_].value);
}

bool JsonValue::is_array() const {
    return std::holds_alternative<Array>(document_->nodes[index_].value);
}

bool JsonValue::is_string() const {
    return std::holds_alternative<String>(document_->nodes[index_].value);
}

bool JsonValue::is_null() const {
    return std::holds_alternative<std::nullptr_t>(document_->nodes[index_].value);
}

bool JsonValue::is_number() const {
    const auto& value = document_->nodes[index_].value;
    return std::holds_alternative<double>(value) || std::holds_alternative<std::int64_t>(value);
}

const std::string& JsonValue::string() const {
    return document_->strings[document_->as<String>(index_, "a string", "write it in double quotes").index];
}

double JsonValue::number() const {
    if (const auto* whole = std::get_if<std::int64_t>(&document_->nodes[index_].value)) {
        return static_cast<double>(*whole);
    }
    return document_->as<double>(index_, "a number", "write it like 0.5 or 1e-3, without quotes");
}

std::int64_t JsonValue::integer(std::int64_t least, std::int64_t most) const {
    const auto& value = document_->nodes[index_].value;
    std::optional<std::int64_t> whole;
    if (const auto* written = std::get_if<std::int64_t>(&value)) {
        whole = *written;
    } else if (const auto* real = std::get_if<double>(&value);
               real != nullptr && std::abs(*real) < 0x1p53 && *real == std::trunc(*real)) {
        whole = static_cast<std::int64_t>(*real);
    }
    if (!whole || *whole < least || *whole > most) {
        document_->refuse(index_, fmt::format("a whole number from {} to {}", least, most),
                          is_string() ? "write it without quotes" : "choose one in that range");
    }
    return *whole;
}

bool JsonValue::boolean() const {
    return document_->as<bool>(index_, "true or false", "write it in lower case, without quotes");
}

std::size_t JsonValue::choice(std::initializer_list<std::string_view> choices) const {
    const auto* found = std::ranges::find(choices, string());
    if (found == choices.end()) {
        throw UserError(where(),
                        fmt::format("{} is not a known {}", in_quotes(string()),
                                    key().empty() ? "choice" : "value of " + in_quotes(key())),
                        suggest(string(), std::vector<std::string>(choices.begin(), choices.end())));
    }
    return found - choices.begin();
}

std::vector<JsonValue> JsonValue::items() const {
    const Array& array = document_->as<Array>(index_, "a list", "write it as [first, second, ...]");
    return children(array.first, array.count);
}

std::vector<JsonValue> JsonValue::members() const {
    const Object& object = document_->object(index_);
    return children(object.first, object.count);
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
    const Object& object = document_->object(index_);
    const auto sorted = std::span(document_->children).subspan(object.first + object.count, object.count);
    const auto key_of = [&](std::uint32_t index) { return document_->key_of(index); };
    const auto found = std::ranges::lower_bound(sorted, key, {}, key_of);
    return found != sorted.end() && key_of(*found) == key ? std::optional(node(*found)) : std::nullopt;
}

JsonValue JsonValue::at(std::string_view key) const {
    if (auto member = find(key)) {
        return *member;
    }
    const std::string subject = this->key().empty() ? "this object" : in_quotes(this->key());
    throw UserError(where(), fmt::format("{} has no {}", subject, in_quotes(key)),
                    fmt::format("add the key {}", in_quotes(key)));
}

void JsonValue::allow_only(const std::vector<std::string_view>& keys) const {
    for (const JsonValue& member : members()) {
        if (std::ranges::find(keys, member.key()) == keys.end()) {
            throw UserError(member.key_where(), "unknown key " + in_quotes(member.key()),
                            suggest(member.key(), std::vector<std::string>(keys.begin(), keys.end())));
        }
    }
}

} // namespace sspmap
