#pragma once

#include <string>

#include "backends/loihi/image.hpp"
#include "frontend/support/error.hpp"

namespace sspmap::backends::loihi {

/// Throws a UserError at `where` unless every index is in range and every field is one that the chip has.
void validate(const Image& image, const Location& where);

[[noreturn]] void refuse_damaged(const Location& where, const std::string& fault);

} // namespace sspmap::backends::loihi
