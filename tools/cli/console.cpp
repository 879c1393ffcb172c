#include "tools/cli/console.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/report/text.hpp"

namespace sspmap::cli {
namespace {

constexpr double first_draw_s = 0.3;
constexpr double redraw_s = 0.1;
constexpr std::size_t bar_width = 30;

bool is_terminal(int stream) {
    const char* kind = std::getenv("TERM");
    return isatty(stream) == 1 && kind != nullptr && std::string_view(kind) != "dumb";
}

bool has_colour(int stream) {
    const char* refused = std::getenv("NO_COLOR");
    return is_terminal(stream) && (refused == nullptr || *refused == '\0');
}

} // namespace

void start_console(bool quiet) {
    auto sink = std::make_shared<spdlog::sinks::stderr_color_sink_st>(
        has_colour(STDERR_FILENO) ? spdlog::color_mode::always : spdlog::color_mode::never);
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("sspmap", std::move(sink)));
    spdlog::set_pattern("%^%v%$");
    spdlog::set_level(quiet ? spdlog::level::warn : spdlog::level::info);
}

report::Terminal terminal() {
    report::Terminal result{.colour = has_colour(STDOUT_FILENO)};
    if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        result.columns = size.ws_col;
    }
    return result;
}

void print(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
}

void tell(const std::string& line) {
    tell_lines(report::printable(line) + "\n");
}

void tell_lines(const std::string& text) {
    if (spdlog::should_log(spdlog::level::info)) {
        print(text);
    }
}

void warn(const std::vector<std::string>& warnings) {
    for (const std::string& line : warnings) {
        spdlog::warn(report::printable(line));
    }
}

void complain(const std::string& message) {
    spdlog::error(report::printable_lines(message));
}

ProgressBar::ProgressBar(bool wanted) : wanted_(wanted && is_terminal(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
    clear();
}

void ProgressBar::operator()(std::size_t done, std::size_t total) {
    if (!wanted_ || done == 0) {
        return;
    }
    if (done <= std::exchange(done_, done < total ? done : SIZE_MAX)) {
        pass_ = {};
        next_draw_s_ = first_draw_s;
    }
    if (done >= total) {
        clear();
    } else if (const double elapsed_s = pass_.seconds(); elapsed_s >= next_draw_s_) {
        next_draw_s_ = elapsed_s + redraw_s;
        const std::size_t filled = done * bar_width / total;
        const double left_s = elapsed_s * static_cast<double>(total - done) / static_cast<double>(done);
        fmt::print(stderr, "\r{:█<{}}{:░<{}} {}%, about {:.0f} s left\x1b[K", "", filled, "",
                   bar_width - filled, 100 * done / total, std::ceil(left_s));
        shown_ = true;
    }
}

void ProgressBar::clear() {
    if (std::exchange(shown_, false)) {
        std::fputs("\r\x1b[K", stderr);
    }
}

} // namespace sspmap::cli
