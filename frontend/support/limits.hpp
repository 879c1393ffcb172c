#pragma once

#include <cstddef>
#include <cstdint>

/// The stated limits of docs/limits.md. Input past one is refused before anything is allocated for it.
namespace sspmap::limits {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20U;

inline constexpr std::size_t model_bytes = 16 * mebibyte;
inline constexpr std::size_t json_bytes = 256 * mebibyte;
inline constexpr std::size_t json_values = 10'000'000;
inline constexpr std::size_t json_depth = 64;

inline constexpr std::size_t table_bytes = 2048 * mebibyte;
inline constexpr std::size_t table_columns = 300'000;
inline constexpr std::size_t table_cells = 500'000'000;
inline constexpr std::size_t array_axes = 32;
inline constexpr std::size_t phase_file_bytes = 256 * mebibyte;
inline constexpr std::size_t folder_file_bytes = 16384 * mebibyte;

inline constexpr std::int64_t spaces = 1'000;
inline constexpr std::int64_t symbols = 100'000; ///< in one space
inline constexpr std::int64_t nodes = 10'000;
inline constexpr std::int64_t dimensions = 131'072;
inline constexpr std::int64_t coefficients = 1 << 26;       ///< in all the vectors and stored associations
inline constexpr std::int64_t bound_coefficients = 1 << 22; ///< that neurons multiply, over all the nodes
inline constexpr std::int64_t reading_products = 2'000'000'000; ///< of a coefficient and a grid point
inline constexpr std::size_t expression_items = 256;            ///< variables, and expressions, in one node
inline constexpr std::int64_t grid_points = 4'194'304;          ///< in one density, over all its axes
inline constexpr std::int64_t draws = 1'000'000;                ///< in one reading of a sample
inline constexpr std::int64_t matrix_side = 1'100; ///< rows, or parts of the operands, of a transform
inline constexpr std::int64_t capacity_rows = 1'000'000'000;
inline constexpr std::int64_t steps_per_row = 1'000'000; ///< and per query
inline constexpr std::int64_t neurons = 100'000'000;

} // namespace sspmap::limits
