#include "frontend/support/text.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>
#include <locale>

#include <fmt/core.h>

namespace sspmap {
namespace {

using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;

const Utf8& utf8() {
    return std::use_facet<Utf8>(std::locale::classic());
}

bool is_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

} // namespace

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\uFEFF";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view no_break = "\u00A0";
    while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break))) {
        text.remove_prefix(is_space(text.front()) ? 1 : no_break.size());
    }
    while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break))) {
        text.remove_suffix(is_space(text.back()) ? 1 : no_break.size());
    }
    return text;
}

std::optional<std::u32string> decode_utf8(std::string_view text) {
    const std::u8string bytes(text.begin(), text.end());
    std::u32string letters(bytes.size(), 0);
    std::mbstate_t state{};
    const char8_t* read = nullptr;
    char32_t* written = nullptr;
    if (utf8().in(state, bytes.data(), bytes.data() + bytes.size(), read, letters.data(),
                  letters.data() + letters.size(), written) != Utf8::ok) {
        return std::nullopt;
    }
    letters.resize(written - letters.data());
    const auto is_surrogate = [](char32_t letter) { return letter >= 0xD800 && letter <= 0xDFFF; };
    return std::ranges::any_of(letters, is_surrogate) ? std::nullopt : std::optional(letters);
}

std::string encode_utf8(std::u32string_view letters) {
    std::u8string bytes(4 * letters.size(), 0);
    std::mbstate_t state{};
    const char32_t* read = nullptr;
    char8_t* written = nullptr;
    const auto result = utf8().out(state, letters.data(), letters.data() + letters.size(), read, bytes.data(),
                                   bytes.data() + bytes.size(), written);
    return std::string(bytes.data(), written) + (result == Utf8::ok ? "" : "\uFFFD");
}

std::string lower_case(std::string_view text) {
    if (auto letters = is_ascii(text) ? std::nullopt : decode_utf8(text)) {
        static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        if (unicode != nullptr) {
            for (char32_t& letter : *letters) {
                letter = towlower_l(letter, unicode);
            }
            return encode_utf8(*letters);
        }
    }
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lower;
}

std::string printable(std::string_view text, std::size_t most_bytes) {
    std::size_t end = std::min(text.size(), most_bytes);
    while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) {
        --end;
    }
    const std::string_view start = text.substr(0, end);
    const auto letters = decode_utf8(start);
    const bool keep_high_bytes = letters && std::ranges::none_of(*letters, [](char32_t letter) {
                                     return letter >= 0x80 && letter < 0xA0;
                                 });
    std::string shown;
    for (const unsigned char byte : start) {
        const bool plain = byte >= 0x20 && byte != 0x7F && (byte < 0x80 || keep_high_bytes);
        shown += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
    return end < text.size() ? shown + "..." : shown;
}

std::string in_quotes(std::string_view text) {
    return '"' + printable(text, 80) + '"';
}

} // namespace sspmap
