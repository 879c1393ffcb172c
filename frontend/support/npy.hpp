#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

/// NumPy's .npy format. FolderWriter::write_array and FolderReader::read_array are built on it.
namespace sspmap {

/// The type of one stored value.
struct NpyType {
    char kind = 'f'; ///< NumPy's letter: b, i, u or f for numbers, and S or U for text
    std::size_t bytes = 8;
    bool big_endian = false;

    [[nodiscard]] bool is_text() const { return kind == 'S' || kind == 'U'; }
    bool operator==(const NpyType&) const = default;
};

template <typename T>
    requires std::is_arithmetic_v<T>
inline constexpr NpyType npy_type{std::is_floating_point_v<T> ? 'f' : (std::is_signed_v<T> ? 'i' : 'u'),
                                  sizeof(T)};

/// One field of a structured array's records. A plain array has one field, with no name.
struct NpyField {
    std::string name;
    NpyType type;
    std::size_t offset = 0; ///< bytes from the start of a record
    std::size_t count = 1;  ///< more than 1 when the field is itself an array
};

/// A checked header: the file holds exactly the records that it describes.
struct NpyHeader {
    std::vector<NpyField> fields;
    std::vector<std::size_t> shape;
    bool structured = false;
    bool column_major = false;
    std::size_t record_bytes = 0;
    std::size_t records = 0;
    std::size_t data_offset = 0;

    /// Where in the file a record lies, counting records in row-major order.
    [[nodiscard]] std::size_t offset_of(std::size_t record) const;
};

inline constexpr std::string_view npy_magic = "\x93NUMPY";
/// No header is longer.
inline constexpr std::size_t npy_header_bytes = std::size_t{1} << 20U;

[[nodiscard]] bool is_npy(std::string_view bytes);

/// `start` is enough of the file to hold the header. Faults are UserErrors that name `file`.
[[nodiscard]] NpyHeader parse_npy_header(std::string_view start, std::size_t file_bytes,
                                         const std::string& file);

/// One stored value of a number type, or of a text type in UTF-8.
[[nodiscard]] double npy_number(const NpyType& type, const char* stored);
[[nodiscard]] std::string npy_text(const NpyType& type, const char* stored);

/// A plain array of any number type, byte order and layout, with its values in row-major order.
struct NpyArray {
    std::vector<std::size_t> shape;
    std::vector<double> values;
};
[[nodiscard]] NpyArray parse_npy(std::string_view bytes, const std::string& file);

/// What comes before the values of a plain row-major array.
[[nodiscard]] std::string format_npy_header(const NpyType& type, std::span<const std::size_t> shape);

/// Refuses anything but a plain row-major array of `type`.
void require_plain(const NpyHeader& header, const NpyType& type, const std::string& file);

/// The values of a whole file, which must be a plain row-major array of T.
template <typename T>
[[nodiscard]] std::vector<T> parse_npy_as(std::string_view bytes, const std::string& file) {
    const NpyHeader header = parse_npy_header(bytes, bytes.size(), file);
    require_plain(header, npy_type<T>, file);
    std::vector<T> values(header.records);
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T), header.data_offset);
    return values;
}

} // namespace sspmap
