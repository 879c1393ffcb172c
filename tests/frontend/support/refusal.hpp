#pragma once

#include <string>

#include <doctest/doctest.h>

#include "frontend/support/error.hpp"

/// The message of the UserError that an action throws.
template <typename Action>
std::string refusal_of(const Action& action) {
    try {
        action();
    } catch (const sspmap::UserError& error) {
        return error.what();
    }
    return "(accepted)";
}

inline void check_mentions(const std::string& message, const std::string& part) {
    CAPTURE(message);
    CAPTURE(part);
    CHECK(message.find(part) != std::string::npos);
}

#define CHECK_REFUSED(expression, part) check_mentions(refusal_of([&] { (void)(expression); }), part)
