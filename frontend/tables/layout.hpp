#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "frontend/tables/records.hpp"

namespace sspmap::frontend {

/// How a text table is laid out, judged from its first rows. A wrong guess cannot misread a file: the
/// model's columns are then not found, and the message says which line was taken for the header.
struct Layout {
    char delimiter = ',';
    std::size_t header = 0; ///< the records before this one are titles
    std::size_t width = 0;  ///< of most rows
};

/// `delimiters` are the candidates, in order of preference. The result is a comma if none of them fits.
[[nodiscard]] Layout find_layout(std::string_view text, std::string_view delimiters = "\t;|, ");

} // namespace sspmap::frontend
