#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Numbers and users' names as people read them, in the terminal and in the report alike.
namespace sspmap::report {

/// "12,345"
[[nodiscard]] std::string grouped(std::int64_t count);
/// "1 core", "2,048 cores"
[[nodiscard]] std::string counted(std::int64_t count, std::string_view thing);
/// Three digits and an SI prefix: "4.21 mJ"
[[nodiscard]] std::string with_unit(double amount, std::string_view unit);
/// Enough digits to tell apart values that span this much.
[[nodiscard]] std::string rounded(double value, double span);

/// Spells out control characters as \xNN, so that no name can move the cursor or forge a line.
[[nodiscard]] std::string printable(std::string_view text);
/// The same for each line.
[[nodiscard]] std::string printable_lines(std::string_view text);
/// The count of UTF-8 letters.
[[nodiscard]] std::size_t letters(std::string_view text);
/// At most `most` letters, the last of which is an ellipsis if any were cut.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t most);

} // namespace sspmap::report
