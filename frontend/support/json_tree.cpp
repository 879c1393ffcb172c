#include "frontend/support/json_tree.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "frontend/support/error.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::json_tree {
namespace {

/// nlohmann reports no positions for valid input, so its iterator tells us how far it has read.
struct WatchedIterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    std::string_view::iterator at{};
    std::size_t* bytes_read = nullptr;

    reference operator*() const { return *at; }
    WatchedIterator& operator++() {
        ++at;
        ++*bytes_read;
        return *this;
    }
    bool operator==(const WatchedIterator& other) const { return at == other.at; }
};

/// Turns rising byte offsets into lines and columns of characters.
class Cursor {
public:
    explicit Cursor(std::string_view text) : text_(text) {}

    Place advance_to(std::size_t offset) {
        for (; offset_ < std::min(offset, text_.size()); ++offset_) {
            const char byte = text_[offset_];
            if (byte == '\n' || (byte == '\r' && !text_.substr(offset_).starts_with("\r\n"))) {
                place_ = {place_.line + 1, 1};
            } else if ((byte & 0xC0) != 0x80) {
                ++place_.column;
            }
        }
        return place_;
    }

private:
    std::string_view text_;
    std::size_t offset_ = 0;
    Place place_;
};

/// The start of the first key, value or bracket at or after `offset`.
std::size_t skip_to_token(std::string_view text, std::size_t offset) {
    while ((offset = text.find_first_not_of(" \t\r\n,:", offset)) < text.size()) {
        if (text.substr(offset).starts_with("//")) {
            offset = text.find_first_of("\r\n", offset);
        } else if (const std::size_t end = text.substr(offset).starts_with("/*") ? text.find("*/", offset + 2)
                                                                                 : std::string_view::npos;
                   end != std::string_view::npos) {
            offset = end + 2;
        } else {
            return offset;
        }
    }
    return text.size();
}

std::string syntax_hint(std::string_view token, std::string_view gap) {
    if (token.starts_with('}') || token.starts_with(']')) {
        return gap.find(',') != std::string_view::npos
                   ? "remove the comma before this bracket"
                   : "check that the brackets match, and that every key has a value";
    }
    if (token.empty()) {
        return "the file ends early: close every bracket and quote";
    }
    if (token.starts_with('\'') || token.starts_with("\u201C")) {
        return "JSON takes straight double quotes only";
    }
    if (token.starts_with('#')) {
        return "a comment starts with //";
    }
    return "check the commas and colons here; names take double quotes, and numbers look like 0.5 or 1e-3";
}

/// Takes nlohmann's SAX events.
class Builder {
public:
    Builder(std::string_view text, const std::string& file) : text_(text), cursor_(text) {
        tree_.file = file;
    }

    Tree build() && {
        const WatchedIterator begin{text_.begin(), &bytes_read_};
        const WatchedIterator end{text_.end(), &bytes_read_};
        nlohmann::json::sax_parse(begin, end, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                                  /*ignore_comments=*/true);
        return std::move(tree_);
    }

    bool null() { return add({nullptr}); }
    bool boolean(bool value) { return add({value}); }
    bool number_integer(std::int64_t value) { return add_number({value}); }
    bool number_unsigned(std::uint64_t value) {
        return std::in_range<std::int64_t>(value) ? add_number({static_cast<std::int64_t>(value)})
                                                  : add_number({static_cast<double>(value)});
    }
    bool number_float(double value, const std::string& /*written*/) { return add_number({value}); }
    bool string(const std::string& value) { return add({keep(value)}); }
    static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }

    bool key(const std::string& name) {
        key_place_ = take_token();
        key_ = keep(name);
        return true;
    }

    bool start_object(std::size_t /*size*/) { return open(); }
    bool start_array(std::size_t /*size*/) { return open(); }

    bool end_array() {
        const std::uint32_t node = open_.back().node;
        tree_.nodes[node].value = Array{close()};
        return true;
    }

    bool end_object() {
        const std::uint32_t node = open_.back().node;
        const Children members = close();
        tree_.nodes[node].value = Object{members};
        index_keys(members);
        return true;
    }

    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
        std::string_view cause = error.what();
        for (const std::string_view preamble : {"] ", " - "}) {
            if (const std::size_t at = cause.find(preamble); at != std::string_view::npos) {
                cause.remove_prefix(at + preamble.size());
            }
        }
        const std::size_t start = skip_to_token(text_, token_end_);
        const std::size_t offset = std::min(start, std::max<std::size_t>(bytes_read_, 1) - 1);
        refuse(cursor_.advance_to(offset),
               "this is not valid JSON: " + printable(cause.substr(0, cause.find("; last read")), 200),
               syntax_hint(text_.substr(start), text_.substr(token_end_, start - token_end_)));
    }

private:
    struct Open {
        std::uint32_t node = 0;
        std::size_t first_pending = 0;
    };

    [[noreturn]] void refuse(Place place, const std::string& problem, const std::string& hint) const {
        throw UserError({tree_.file, place.line, place.column}, problem, hint);
    }

    Place take_token() {
        return cursor_.advance_to(skip_to_token(text_, std::exchange(token_end_, bytes_read_)));
    }

    String keep(const std::string& text) {
        tree_.strings.push_back(text);
        return {static_cast<std::uint32_t>(tree_.strings.size() - 1)};
    }

    bool add(Node node) {
        node.place = take_token();
        node.key = std::exchange(key_, {});
        node.key_place = node.key.index == 0 ? node.place : key_place_;
        if (tree_.nodes.size() == limits::json_values) {
            refuse(node.place, fmt::format("the file has more than {} values", limits::json_values),
                   "keep data in tables or .npy files");
        }
        pending_.push_back(static_cast<std::uint32_t>(tree_.nodes.size()));
        tree_.nodes.push_back(node);
        return true;
    }

    /// The lexer reads one byte past a number.
    bool add_number(const Node& node) {
        add(node);
        const char last = text_[token_end_ - 1];
        token_end_ -= last >= '0' && last <= '9' ? 0 : 1;
        return true;
    }

    bool open() {
        add({});
        if (open_.size() == limits::json_depth) {
            refuse(tree_.nodes.back().place,
                   fmt::format("brackets nest more than {} deep", limits::json_depth),
                   "check that the brackets before this one are closed");
        }
        open_.push_back({pending_.back(), pending_.size()});
        return true;
    }

    Children close() {
        take_token();
        const std::size_t first = open_.back().first_pending;
        const Children children{static_cast<std::uint32_t>(tree_.children.size()),
                                static_cast<std::uint32_t>(pending_.size() - first)};
        tree_.children.insert(tree_.children.end(), pending_.end() - children.count, pending_.end());
        pending_.resize(first);
        open_.pop_back();
        return children;
    }

    void index_keys(Children members) {
        std::vector<std::uint32_t> sorted(tree_.children.end() - members.count, tree_.children.end());
        const auto key_of = [&](std::uint32_t node) { return tree_.key_of(node); };
        std::ranges::stable_sort(sorted, {}, key_of);
        if (const auto twin = std::ranges::adjacent_find(sorted, {}, key_of); twin != sorted.end()) {
            refuse(tree_.nodes[twin[1]].key_place,
                   fmt::format("the key {} is repeated", in_quotes(key_of(*twin))),
                   fmt::format("it is also on line {}; remove or rename one of them",
                               tree_.nodes[*twin].key_place.line));
        }
        tree_.children.insert(tree_.children.end(), sorted.begin(), sorted.end());
    }

    std::string_view text_;
    Cursor cursor_;
    Tree tree_;
    std::size_t bytes_read_ = 0;
    std::size_t token_end_ = 0;
    String key_;
    Place key_place_;
    std::vector<Open> open_;
    std::vector<std::uint32_t> pending_; ///< the children of every open bracket
};

} // namespace

Tree parse(std::string_view text, const std::string& file) {
    if (text.size() > limits::json_bytes) {
        throw UserError({file},
                        fmt::format("the file is larger than {} MiB", limits::json_bytes / limits::mebibyte),
                        "keep data in tables or .npy files");
    }
    // nlohmann would take a zero byte for the end of the file.
    if (text.find('\0') != std::string_view::npos) {
        throw UserError({file}, "the file is not UTF-8 text", "save it as UTF-8");
    }
    return Builder(without_byte_order_mark(text), file).build();
}

} // namespace sspmap::json_tree
