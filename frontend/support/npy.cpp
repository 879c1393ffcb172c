#include "frontend/support/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include <fmt/core.h>

#include "frontend/support/error.hpp"
#include "frontend/support/text.hpp"

namespace sspmap {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are written as they lie in memory");

std::uint64_t load_bits(const char* stored, std::size_t bytes, bool big_endian) {
    std::array<char, 8> word{};
    std::memcpy(word.data(), stored, bytes);
    if (big_endian) {
        std::reverse(word.begin(), word.begin() + static_cast<std::ptrdiff_t>(bytes));
    }
    return std::bit_cast<std::uint64_t>(word);
}

double from_half_precision(std::uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10U) & 31;
    const int fraction = static_cast<int>(bits & 1023U);
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) {
        size = fraction == 0 ? std::numeric_limits<double>::infinity()
                             : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits & 0x8000U) != 0 ? -size : size;
}

std::string descriptor_of(const NpyType& type) {
    const char order = type.big_endian ? '>' : '<';
    return fmt::format("{}{}{}", type.bytes == 1 ? '|' : order, type.kind, type.bytes);
}

/// Where the record that is `index`th in row-major order lies in a column-major file.
std::size_t column_major_index(std::size_t index, std::span<const std::size_t> shape) {
    std::size_t stored = 0;
    for (auto length = shape.rbegin(); length != shape.rend(); ++length) {
        stored = stored * *length + index % *length;
        index /= *length;
    }
    return stored;
}

} // namespace

double npy_number(const NpyType& type, const char* stored) {
    const std::uint64_t bits = load_bits(stored, type.bytes, type.big_endian);
    if (type.kind == 'i') {
        const std::size_t unused = 64 - 8 * type.bytes;
        return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    if (type.kind != 'f') {
        return static_cast<double>(bits);
    }
    if (type.bytes == 2) {
        return from_half_precision(bits);
    }
    return type.bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                           : std::bit_cast<double>(bits);
}

std::string npy_text(const NpyType& type, const char* stored) {
    if (type.kind == 'S') {
        return {stored, strnlen(stored, type.bytes)};
    }
    std::u32string letters;
    for (std::size_t at = 0; at < type.bytes; at += 4) {
        letters += static_cast<char32_t>(load_bits(stored + at, 4, type.big_endian));
    }
    return encode_utf8(letters.substr(0, letters.find(U'\0')));
}

std::size_t NpyHeader::offset_of(std::size_t record) const {
    return data_offset + record_bytes * (column_major ? column_major_index(record, shape) : record);
}

NpyArray parse_npy(std::string_view bytes, const std::string& file) {
    const NpyHeader header = parse_npy_header(bytes, bytes.size(), file);
    if (header.structured || header.fields.front().type.is_text()) {
        throw UserError({file}, "the array holds text or named fields, where plain numbers are needed",
                        "save it with numpy.save(file, numpy.asarray(values, dtype=float))");
    }
    NpyArray array{header.shape, std::vector<double>(header.records)};
    for (std::size_t record = 0; record < header.records; ++record) {
        array.values[record] =
            npy_number(header.fields.front().type, bytes.data() + header.offset_of(record));
    }
    return array;
}

void require_plain(const NpyHeader& header, const NpyType& type, const std::string& file) {
    if (header.structured || header.fields.front().type != type ||
        (header.column_major && header.shape.size() > 1)) {
        throw UserError({file},
                        fmt::format("the array is not a plain row-major array of {}", descriptor_of(type)),
                        "write it again with the program that made it");
    }
}

std::string format_npy_header(const NpyType& type, std::span<const std::size_t> shape) {
    std::string lengths;
    for (const std::size_t length : shape) {
        lengths += fmt::format("{}{}", lengths.empty() ? "" : ", ", length);
    }
    std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   descriptor_of(type), lengths, shape.size() == 1 ? "," : "");
    std::string start = std::string(npy_magic) + '\1' + '\0';
    // NumPy aligns the values to 64 bytes.
    text.append(63 - (start.size() + 2 + text.size()) % 64, ' ') += '\n';
    return start + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) + text;
}

} // namespace sspmap
