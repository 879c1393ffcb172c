#pragma once

#include <stdexcept>
#include <string>

namespace sspmap {

/// A place in a user's file. Lines and columns count from 1; 0 means unknown.
struct Location {
    std::string file;
    int line = 0;
    int column = 0;
};

/// "file:line:column", without the parts that are unknown.
[[nodiscard]] std::string to_string(const Location& where);

/// A fault in the user's model, data or flags. Any other exception is ours, or the machine's.
class UserError : public std::runtime_error {
public:
    UserError(const Location& where, const std::string& problem, const std::string& hint);
};

} // namespace sspmap
