#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/core.h>

#include "frontend/support/error.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/npy.hpp"
#include "frontend/support/text.hpp"

namespace sspmap {
namespace {

[[noreturn]] void refuse_damaged(const std::string& file, const std::string& cause) {
    throw UserError({file}, "the .npy file is damaged: " + cause, "save or copy it again");
}

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
    HeaderParser(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

    NpyHeader parse() && {
        std::set<std::string> keys;
        sequence("{", "}", [&] {
            const std::string key = string();
            expect(":");
            require(keys.insert(key).second);
            entry(key);
        });
        require(keys.size() == 3 && !header_.fields.empty());
        header_.records = product(header_.shape);
        return std::move(header_);
    }

private:
    void require(bool holds) const {
        if (!holds) {
            refuse_damaged(file_, "its header cannot be read");
        }
    }

    bool sees(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
        return rest_.starts_with(token);
    }

    bool take(std::string_view token) {
        const bool seen = sees(token);
        rest_.remove_prefix(seen ? token.size() : 0);
        return seen;
    }

    void expect(std::string_view token) { require(take(token)); }

    template <typename Item>
    void sequence(std::string_view open, std::string_view close, const Item& item) {
        expect(open);
        while (!take(close)) {
            item();
            require(take(",") || sees(close));
        }
    }

    std::string string() {
        const std::string_view quote = sees("\"") ? "\"" : "'";
        expect(quote);
        const std::size_t end = rest_.find(quote);
        require(end != std::string_view::npos);
        std::string text(rest_.substr(0, end));
        rest_.remove_prefix(end + 1);
        return text;
    }

    std::vector<std::size_t> shape() {
        std::vector<std::size_t> lengths;
        sequence("(", ")", [&] {
            const auto [end, fault] =
                std::from_chars(rest_.data(), rest_.data() + rest_.size(), lengths.emplace_back());
            require(fault == std::errc());
            if (lengths.size() > limits::array_axes) {
                throw UserError({file_},
                                fmt::format("the array is past the limit of {} axes", limits::array_axes),
                                "reshape it to rows by columns");
            }
            rest_.remove_prefix(end - rest_.data());
        });
        return lengths;
    }

    [[nodiscard]] std::size_t product(const std::vector<std::size_t>& lengths) const {
        std::size_t count = 1;
        for (const std::size_t length : lengths) {
            if (__builtin_mul_overflow(count, length, &count) || count > limits::folder_file_bytes) {
                refuse_damaged(file_, "its header describes an array larger than any that can be read");
            }
        }
        return count;
    }

    /// Such as "<f8". The kind is 'V' for the padding of aligned records.
    [[nodiscard]] NpyType type(const std::string& code) const {
        require(code.size() >= 2);
        NpyType type{code[1], 0};
        const auto [end, fault] = std::from_chars(code.data() + 2, code.data() + code.size(), type.bytes);
        const bool word = type.bytes == 1 || type.bytes == 2 || type.bytes == 4 || type.bytes == 8;
        const bool number = ((type.kind == 'i' || type.kind == 'u' || type.kind == 'b') && word) ||
                            (type.kind == 'f' && word && type.bytes > 1);
        const bool padding = type.kind == 'V' && header_.structured;
        if (end != code.data() + code.size() || type.bytes == 0 || !(number || type.is_text() || padding)) {
            throw UserError({file_}, fmt::format("arrays of type {} cannot be read", in_quotes(code)),
                            "convert objects, dates and complex numbers with .astype(float) or .astype(str)");
        }
        type.big_endian = code[0] == '>' && type.bytes > 1;
        type.bytes = product({type.bytes, type.kind == 'U' ? 4U : 1U});
        return type;
    }

    void add_field(std::string name, const NpyType& type, std::size_t count) {
        if (type.kind != 'V') {
            header_.fields.push_back({std::move(name), type, header_.record_bytes, count});
        }
        header_.record_bytes = product({header_.record_bytes + product({type.bytes, count})});
    }

    void field() {
        expect("(");
        std::string name = string();
        expect(",");
        if (sees("[")) {
            throw UserError({file_}, fmt::format("the field {} has fields of its own", in_quotes(name)),
                            "save an array with one level of fields");
        }
        const NpyType field_type = type(string());
        const std::size_t count = take(",") && sees("(") ? product(shape()) : 1;
        require(count > 0);
        expect(")");
        add_field(std::move(name), field_type, count);
    }

    void entry(const std::string& key) {
        if (key == "shape") {
            header_.shape = shape();
        } else if (key == "fortran_order") {
            header_.column_major = take("True");
            require(header_.column_major || take("False"));
        } else {
            require(key == "descr");
            header_.structured = sees("[");
            if (header_.structured) {
                sequence("[", "]", [&] { field(); });
            } else {
                add_field("", type(string()), 1);
            }
        }
    }

    std::string_view rest_;
    const std::string& file_;
    NpyHeader header_;
};

} // namespace

bool is_npy(std::string_view bytes) {
    return bytes.starts_with(npy_magic);
}

NpyHeader parse_npy_header(std::string_view start, std::size_t file_bytes, const std::string& file) {
    if (!is_npy(start)) {
        throw UserError({file}, "this is not a .npy file", "save the array with numpy.save");
    }
    if (start.size() < 12) {
        refuse_damaged(file, "it ends inside its header");
    }
    const int version = static_cast<unsigned char>(start[npy_magic.size()]);
    if (version < 1 || version > 3) {
        throw UserError({file}, fmt::format("the .npy format version {} is not known", version),
                        "save it in version 1, 2 or 3");
    }
    const NpyType length_type{'u', version == 1 ? 2U : 4U};
    const std::size_t text_offset = npy_magic.size() + 2 + length_type.bytes;
    const auto length = static_cast<std::size_t>(npy_number(length_type, &start[npy_magic.size() + 2]));
    if (text_offset + length > std::min(start.size(), npy_header_bytes)) {
        refuse_damaged(file, "its header is cut short, or too long");
    }
    const std::string_view stored = start.substr(text_offset, length);
    std::u32string latin1;
    for (const unsigned char byte : stored) {
        latin1 += byte;
    }
    const std::string text = version == 3 ? std::string(stored) : encode_utf8(latin1);
    NpyHeader header = HeaderParser(text, file).parse();
    header.data_offset = text_offset + length;
    const std::size_t held = file_bytes - header.data_offset;
    if (held % header.record_bytes != 0 || held / header.record_bytes != header.records) {
        refuse_damaged(file,
                       fmt::format("it has {} bytes of data, but its header describes {} values of {} bytes",
                                   held, header.records, header.record_bytes));
    }
    return header;
}

} // namespace sspmap
