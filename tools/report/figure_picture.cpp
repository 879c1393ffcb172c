#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tools/report/pictures.hpp"
#include "tools/report/svg.hpp"
#include "tools/report/text.hpp"

namespace sspmap::report {
namespace {

using Shape = Figure::Shape;

constexpr double left_margin = 76;
constexpr double top_margin = 10;
constexpr double bottom_margin = 38;
constexpr double panel_width = 258;
constexpr double panel_height = 160;
constexpr std::size_t most_heat_pixels = 64;
constexpr std::size_t most_curve_points = 2048;

/// Round numbers, about five of them, or evenly spaced symbols.
std::vector<double> ticks(const FigureAxis& axis, std::size_t most_symbols) {
    const double span = axis.range.high - axis.range.low;
    double step = std::ceil(span / static_cast<double>(most_symbols));
    if (axis.symbols.empty()) {
        const double decade = std::pow(10, std::floor(std::log10(span / 5)));
        const double needed = span / 5 / decade;
        step = decade * (needed <= 1.2 ? 1 : needed <= 2.5 ? 2 : needed <= 6 ? 5 : 10);
    }
    std::vector<double> values;
    const double first = std::ceil(axis.range.low / step - 1e-9);
    for (int index = 0; index < 20 && (first + index) * step <= axis.range.high + 1e-9 * span; ++index) {
        values.push_back((first + index) * step);
    }
    return values;
}

class Panel {
public:
    Panel(Svg& svg, const Figure& figure, Box box) : svg_(svg), figure_(figure), box_(box) {}

    void axes(bool with_y_labels) {
        const bool ruled = figure_.shape != Shape::Heat;
        const auto x_ticks = ticks(figure_.x, 12);
        for (const double tick : x_ticks) {
            const auto room = static_cast<std::size_t>(box_.width / 5.5) / x_ticks.size();
            svg_.path(fmt::format("M{:.1f} {:.1f}v4", across(tick), bottom()), R"(class="axis")");
            svg_.text(across(tick), bottom() + 15,
                      shortened(figure_.x.text(tick), figure_.x.symbols.empty() ? 12 : room), "middle");
        }
        for (const double tick : ticks(figure_.y, 12)) {
            svg_.path(fmt::format("M{:.1f} {:.1f}h{}", box_.x - 3, up(tick), ruled ? box_.width + 3 : 3),
                      R"(class="rule")");
            if (with_y_labels) {
                svg_.text(box_.x - 6, up(tick) + 3.5, shortened(figure_.y.text(tick), 9), "end");
            }
        }
        svg_.path(fmt::format("M{:.1f} {:.1f}V{:.1f}h{}", box_.x, box_.y, bottom(), box_.width),
                  R"(class="axis")");
        svg_.text(box_.x + box_.width / 2, bottom() + 31, shortened(figure_.x.label, 44), "middle label");
        if (with_y_labels) {
            svg_.text(-(box_.y + box_.height / 2), 10, shortened(figure_.y.label, 26), "middle label turned");
        }
    }

    void heat(const Series& series) {
        const std::size_t columns = std::min(series.x.size(), most_heat_pixels);
        const std::size_t rows = std::min(series.y.size(), most_heat_pixels);
        const double width = box_.width / static_cast<double>(columns);
        const double height = box_.height / static_cast<double>(rows);
        svg_.rectangle(box_, fmt::format(R"(fill="{}")", heat_colour(0)));
        for (std::size_t column = 0; column < columns; ++column) {
            for (std::size_t row = 0; row < rows; ++row) {
                const std::string colour =
                    heat_colour(series.pixel(column, columns, row, rows) / figure_.hottest);
                if (colour != heat_colour(0)) {
                    svg_.patch(
                        {box_.x + width * double(column), bottom() - height * double(row + 1), width, height},
                        colour);
                }
            }
        }
        svg_.flush_patches();
    }

    void bars(const Series& series, bool is_exact) {
        const double width = std::min(0.7 * box_.width / static_cast<double>(series.x.size()), 56.0);
        for (std::size_t bar = 0; bar < series.x.size(); ++bar) {
            const double top = up(series.y[bar]);
            svg_.rectangle({across(static_cast<double>(bar)) - width / 2, top, width, bottom() - top},
                           is_exact ? R"(class="exact")" : R"(class="result filled")",
                           fmt::format("{}: {:.3f}", figure_.x.symbols[bar], series.y[bar]));
        }
    }

    void curve(const Series& series, bool is_exact) {
        const bool dots = figure_.shape == Shape::Dots;
        std::string outline;
        bool joined = false;
        for (std::size_t point = 0; point < series.x.size();
             point += 1 + series.x.size() / (most_curve_points + 2)) {
            const bool present = std::isfinite(series.x[point] + series.y[point]);
            if (present) {
                outline += fmt::format("{}{:.1f} {:.1f}{}", joined ? 'L' : 'M', across(series.x[point]),
                                       up(series.y[point]), joined ? "" : "h0");
            }
            joined = present && !dots;
        }
        if (figure_.shape == Shape::Area && !is_exact && !outline.empty()) {
            svg_.path(fmt::format("{}V{:.1f}H{:.1f}z", outline, bottom(), across(series.x.front())),
                      R"(class="area")");
        }
        svg_.path(outline,
                  fmt::format(R"(class="{}{}")", is_exact ? "exact" : "result", dots ? " dots" : ""));
    }

private:
    [[nodiscard]] double bottom() const { return box_.y + box_.height; }
    [[nodiscard]] double across(double x) const { return box_.x + figure_.x.share(x) * box_.width; }
    [[nodiscard]] double up(double y) const { return bottom() - figure_.y.share(y) * box_.height; }

    Svg& svg_;
    const Figure& figure_;
    Box box_;
};

std::string heat_picture(const Figure& figure, const std::string& source) {
    constexpr double side = 240;
    constexpr double title = 20;
    constexpr double pitch = side + 22;
    constexpr int scale_steps = 36;
    const double scale_x = left_margin + (figure.exact.x.empty() ? 1 : 2) * pitch - 6;
    Svg svg(scale_x + 70, title + side + bottom_margin, figure.caption);
    const auto draw = [&](const Series& series, double x, const std::string& name) {
        Panel panel(svg, figure, {x, title, side, side});
        panel.heat(series);
        panel.axes(x == left_margin);
        svg.text(x + side / 2, title - 7, name, "middle label");
    };
    draw(figure.result, left_margin, source);
    if (!figure.exact.x.empty()) {
        draw(figure.exact, left_margin + pitch, "exact");
    }
    for (int step = 0; step < scale_steps; ++step) {
        svg.patch({scale_x, title + side * step / scale_steps, 10, side / scale_steps},
                  heat_colour(1 - step / (scale_steps - 1.0)));
    }
    svg.text(scale_x + 14, title + 8, rounded(figure.hottest, 0));
    svg.text(scale_x + 14, title + side, "0");
    return svg.finish();
}

} // namespace

std::string figure_picture(const Figure& figure, const std::string& source) {
    if (figure.shape == Shape::Heat) {
        return heat_picture(figure, source);
    }
    const Box box{left_margin, top_margin, panel_width,
                  figure.shape == Shape::Path ? panel_width : panel_height};
    Svg svg(left_margin + box.width + 14, top_margin + box.height + bottom_margin, figure.caption);
    Panel panel(svg, figure, box);
    panel.axes(true);
    for (const bool is_exact : {false, true}) {
        const Series& series = is_exact ? figure.exact : figure.result;
        figure.shape == Shape::Bars ? panel.bars(series, is_exact) : panel.curve(series, is_exact);
    }
    return svg.finish();
}

} // namespace sspmap::report
