#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "frontend/support/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace sspmap::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

/// Bad input may be refused with a UserError. Any other exception is a finding.
template <typename Action>
bool accepted(const Action& action) {
    try {
        action();
        return true;
    } catch (const UserError&) {
        return false;
    }
}

inline void require(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(promise);
    }
}

} // namespace sspmap::fuzz
