#include "frontend/support/error.hpp"

namespace sspmap {

std::string to_string(const Location& where) {
    std::string text = where.file;
    if (where.line > 0) {
        text += ":" + std::to_string(where.line);
        if (where.column > 0) {
            text += ":" + std::to_string(where.column);
        }
    }
    return text;
}

UserError::UserError(const Location& where, const std::string& problem, const std::string& hint)
    : std::runtime_error((where.file.empty() ? "" : to_string(where) + ": ") + "error: " + problem +
                         (hint.empty() ? "" : "\n  hint: " + hint)) {}

} // namespace sspmap
