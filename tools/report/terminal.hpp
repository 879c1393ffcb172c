#pragma once

#include <string>

#include "tools/driver/compare.hpp"

/// Text for a UTF-8 terminal. Users' names in it hold no control characters.
namespace sspmap::report {

struct Terminal {
    std::size_t columns = 80;
    bool colour = false;

    /// `code` is an ANSI graphics code, such as "1" for bold.
    [[nodiscard]] std::string styled(const char* code, const std::string& text) const {
        return colour ? "\x1b[" + std::string(code) + "m" + text + "\x1b[0m" : text;
    }
};

/// Each output beside the exact answer.
[[nodiscard]] std::string show_outputs(const driver::RunResult& run, const Terminal& terminal);
/// The error budget and the costs.
[[nodiscard]] std::string show_costs(const driver::RunResult& run, const Terminal& terminal);
/// The error budget and the size.
[[nodiscard]] std::string show_program(const driver::Program& program, const Terminal& terminal);
/// Each hardware limit, used and available.
[[nodiscard]] std::string show_resources(const driver::Program& program, const Terminal& terminal);
[[nodiscard]] std::string show_comparison(const driver::Comparison& comparison, const Terminal& terminal);

} // namespace sspmap::report
