#include "tools/report/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "frontend/support/text.hpp"

namespace sspmap::report {
namespace {

bool starts_letter(char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80U;
}

} // namespace

std::string grouped(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (auto comma = std::ssize(digits) - 3; comma > (count < 0 ? 1 : 0); comma -= 3) {
        digits.insert(static_cast<std::size_t>(comma), ",");
    }
    return digits;
}

std::string counted(std::int64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", grouped(count), thing, count == 1 ? "" : "s");
}

std::string with_unit(double amount, std::string_view unit) {
    constexpr std::array prefixes{"", "m", "µ", "n", "p"};
    std::size_t prefix = 0;
    for (; amount > 0 && amount < 0.9995 && prefix + 1 < prefixes.size(); ++prefix) {
        amount *= 1000;
    }
    const std::string digits =
        amount >= 999.5 ? grouped(std::llround(amount)) : fmt::format("{:.3g}", amount);
    return fmt::format("{} {}{}", digits, prefixes[prefix], unit);
}

std::string rounded(double value, double span) {
    if (std::abs(value) < 1e-9 * span) {
        return "0";
    }
    const double extra = span > 0 && value != 0 ? std::ceil(std::log10(std::abs(value) / span)) : 0;
    const double whole = std::abs(value) < 1e7 ? std::floor(std::log10(std::abs(value) + 1)) + 1 : 0;
    return fmt::format("{:.{}g}", value, static_cast<int>(std::max(3 + std::clamp(extra, 0.0, 14.0), whole)));
}

std::string printable(std::string_view text) {
    return sspmap::printable(text, text.size());
}

std::string printable_lines(std::string_view text) {
    std::string shown;
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
         text.remove_prefix(end + 1)) {
        shown += printable(text.substr(0, end)) + '\n';
    }
    return shown + printable(text);
}

std::size_t letters(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, starts_letter));
}

std::string shortened(std::string_view text, std::size_t most) {
    if (letters(text) <= most) {
        return std::string(text);
    }
    std::size_t end = 0;
    for (std::size_t seen = 0; !starts_letter(text[end]) || ++seen < most;) {
        ++end;
    }
    return std::string(text.substr(0, end)) + "…";
}

} // namespace sspmap::report
