#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/driver/stopwatch.hpp"
#include "tools/report/terminal.hpp"

namespace sspmap::cli {

/// When `quiet`, tell() and tell_lines() say nothing.
void start_console(bool quiet);
[[nodiscard]] report::Terminal terminal();

/// The result that was asked for, on standard output.
void print(const std::string& text);
/// One line of news on standard output. It may hold a user's text.
void tell(const std::string& line);
/// The same for whole lines that are already safe to print.
void tell_lines(const std::string& text);
/// These two go to standard error, and may hold a user's text.
void warn(const std::vector<std::string>& warnings);
void complain(const std::string& message);

/// A driver::Progress. It shows on a terminal once the work has proved slow.
class ProgressBar {
public:
    explicit ProgressBar(bool wanted);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void operator()(std::size_t done, std::size_t total);
    void clear();

private:
    bool wanted_;
    bool shown_ = false;
    driver::Stopwatch pass_; ///< a job may be played more than once
    std::size_t done_ = SIZE_MAX;
    double next_draw_s_ = 0;
};

} // namespace sspmap::cli
