#pragma once

#include <optional>
#include <string_view>

/// How people and programs spell one cell.
namespace sspmap::frontend {

/// Empty, or a mark such as NA, NaN or #N/A.
[[nodiscard]] bool is_missing_word(std::string_view cell);
/// Also null, None and any letter case, which among words could be meant as symbols.
[[nodiscard]] bool is_missing_number(std::string_view cell);

/// A finite number with this decimal mark. With `grouped`, its thousands may be set off by the other mark,
/// a space or an apostrophe.
[[nodiscard]] std::optional<double> parse_number(std::string_view cell, char decimal_mark,
                                                 bool grouped = true);

/// A number with either decimal mark.
[[nodiscard]] bool is_number(std::string_view cell);

/// '.' or ',' if the cell is a number with that decimal mark alone, and otherwise 0.
[[nodiscard]] char proven_decimal_mark(std::string_view cell);

} // namespace sspmap::frontend
