#include "tools/report/terminal_plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "tools/report/text.hpp"

namespace sspmap::report {
namespace {

using Shape = Figure::Shape;
using Lines = std::vector<std::string>;

constexpr std::size_t label_width = 9;
constexpr std::size_t panel_gap = 3;
constexpr std::size_t widest_panel = 56;
constexpr const char* result_colour = "36";
constexpr const char* exact_colour = "33";

struct Size {
    std::size_t columns = 0;
    std::size_t rows = 0;
};

/// `share` of the way through `steps` steps, to the nearest whole one.
std::size_t scaled(double share, std::size_t steps) {
    return std::isnan(share)
               ? 0
               : static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * double(steps)));
}

std::string repeated(std::string_view piece, std::size_t count) {
    std::string text;
    for (; count > 0; --count) {
        text += piece;
    }
    return text;
}

std::string padded(const std::string& text, std::size_t width) {
    return text + std::string(width - std::min(width, letters(text)), ' ');
}

template <typename Letter>
Lines paint(Size size, const Letter& letter_at) {
    Lines lines(size.rows);
    for (std::size_t row = 0; row < size.rows; ++row) {
        for (std::size_t column = 0; column < size.columns; ++column) {
            lines[size.rows - 1 - row] += letter_at(column, row);
        }
    }
    return lines;
}

Lines draw_area(const Figure& figure, const Series& series, Size size) {
    constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const Series strip{series.x, {0}, series.y};
    return paint(size, [&](std::size_t column, std::size_t row) {
        const std::size_t eighths =
            scaled(figure.y.share(strip.pixel(column, size.columns, 0, 1)), 8 * size.rows);
        return blocks[std::clamp(eighths, 8 * row, 8 * row + 8) - 8 * row];
    });
}

Lines draw_bars(const Series& series, Size size) {
    constexpr std::array ends{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    constexpr std::size_t number_width = 6;
    Lines lines;
    for (const double probability : series.y) {
        const std::size_t eighths = scaled(probability, 8 * (size.columns - number_width));
        lines.push_back(
            padded(fmt::format("{:.3f} {}{}", probability, repeated("█", eighths / 8), ends[eighths % 8]),
                   size.columns));
    }
    return lines;
}

Lines draw_heat(const Figure& figure, const Series& series, Size size) {
    constexpr std::array shades{" ", "·", "░", "░", "▒", "▒", "▒", "▓", "▓", "█", "█"};
    return paint(size, [&](std::size_t column, std::size_t row) {
        return shades[scaled(series.pixel(column, size.columns, row, size.rows) / figure.hottest,
                             shades.size() - 1)];
    });
}

/// Braille letters have 2 by 4 dots.
Lines draw_points(const Figure& figure, const Series& series, Size size) {
    constexpr std::array<std::array<unsigned, 4>, 2> bits{
        {{0x40, 0x04, 0x02, 0x01}, {0x80, 0x20, 0x10, 0x08}}};
    std::vector<unsigned> dots(size.columns * size.rows);
    const auto gap_at = [&](std::size_t point) { return std::isnan(series.x[point] + series.y[point]); };
    for (std::size_t to = 0; to < series.x.size(); ++to) {
        const std::size_t from = figure.shape == Shape::Dots || to == 0 || gap_at(to - 1) ? to : to - 1;
        const std::size_t pieces = 4 * std::max(size.columns, size.rows);
        for (std::size_t piece = from == to ? pieces : 0; piece <= pieces && !gap_at(to); ++piece) {
            const double along = static_cast<double>(piece) / static_cast<double>(pieces);
            const auto x =
                scaled(figure.x.share(std::lerp(series.x[from], series.x[to], along)), 2 * size.columns - 1);
            const auto y =
                scaled(figure.y.share(std::lerp(series.y[from], series.y[to], along)), 4 * size.rows - 1);
            dots[y / 4 * size.columns + x / 2] |= bits[x % 2][y % 4];
        }
    }
    return paint(size, [&](std::size_t column, std::size_t row) {
        const unsigned set = dots[row * size.columns + column];
        return set == 0 ? " " : std::string{'\xe2', char(0xa0U | set >> 6U), char(0x80U | (set & 0x3fU))};
    });
}

Lines draw(const Figure& figure, const Series& series, Size size) {
    if (series.x.empty()) {
        return Lines(size.rows, std::string(size.columns, ' '));
    }
    switch (figure.shape) {
    case Shape::Area:
        return draw_area(figure, series, size);
    case Shape::Bars:
        return draw_bars(series, size);
    case Shape::Heat:
        return draw_heat(figure, series, size);
    default:
        return draw_points(figure, series, size);
    }
}

std::size_t height(const Figure& figure, std::size_t figures, std::size_t columns) {
    if (figure.result.x.empty() && figure.exact.x.empty()) {
        return 0;
    }
    const std::size_t square = std::min<std::size_t>(columns * 2 / 5, 16);
    switch (figure.shape) {
    case Shape::Bars:
        return figure.result.x.empty() ? 0 : figure.x.symbols.size();
    case Shape::Heat:
    case Shape::Path:
        return figure.y.symbols.empty() ? square : std::min(figure.y.symbols.size(), square);
    default:
        return std::clamp<std::size_t>(14 / figures, 3, 9);
    }
}

std::string row_label(const Figure& figure, std::size_t row, std::size_t rows) {
    std::string label;
    if (figure.shape == Shape::Bars) {
        label = figure.x.symbols[row];
    } else if (figure.y.symbols.size() == rows) {
        label = figure.y.symbols[rows - 1 - row];
    } else if (row == 0 || row + 1 == rows) {
        label = figure.y.text(row == 0 ? figure.y.range.high : figure.y.range.low);
    } else if (row == rows / 2 && (figure.shape == Shape::Heat || figure.shape == Shape::Path)) {
        label = figure.y.label;
    }
    label = shortened(printable(label), label_width);
    return std::string(label_width - letters(label), ' ') + label;
}

std::string axis_line(const FigureAxis& axis, std::size_t columns) {
    const std::string low = shortened(printable(axis.text(axis.range.low)), columns / 3);
    const std::string high = shortened(printable(axis.text(axis.range.high)), columns / 3);
    const std::size_t between = columns - letters(low) - letters(high);
    const std::string label = shortened(printable(axis.label), between - 2);
    return low + padded(std::string((between - letters(label)) / 2, ' ') + label, between) + high;
}

} // namespace

std::string plot(std::span<const Figure> figures, const std::string& source, const Terminal& terminal) {
    const bool paired =
        std::ranges::any_of(figures, [](const Figure& figure) { return !figure.exact.x.empty(); });
    const std::size_t room = std::max<std::size_t>(terminal.columns, 50) - label_width - 3;
    const std::size_t columns = std::min(paired ? (room - panel_gap) / 2 : room, widest_panel);
    const std::string margin(label_width + 2, ' ');
    const std::string gap(panel_gap, ' ');
    const auto dim = [&](const std::string& text) { return terminal.styled("2", text); };
    const auto both = [&](const std::string& left, const std::string& between, const std::string& right) {
        return terminal.styled(result_colour, left) +
               (paired ? between + terminal.styled(exact_colour, right) : "") + "\n";
    };

    std::string text = margin + both(padded(source, columns), gap, "exact");
    for (std::size_t index = 0; index < figures.size(); ++index) {
        const Figure& figure = figures[index];
        const Size size{columns, height(figure, figures.size(), columns)};
        if (figures.size() > 1 || size.rows == 0 || figure.caption.find(',') != std::string::npos) {
            text += margin + dim(printable(figure.caption)) + "\n";
        }
        const Lines result = draw(figure, figure.result, size);
        const Lines exact = draw(figure, figure.exact, size);
        for (std::size_t row = 0; row < size.rows; ++row) {
            text += dim(row_label(figure, row, size.rows) + " │") + both(result[row], dim("  │"), exact[row]);
        }
        const bool shares_axis = index + 1 < figures.size() && figures[index + 1].x.label == figure.x.label;
        if (figure.shape != Shape::Bars && !shares_axis) {
            const std::string rule = " └" + repeated("─", columns);
            const std::string axis = axis_line(figure.x, columns);
            text += dim(std::string(label_width, ' ') + rule + (paired ? " " + rule : "")) + "\n";
            const std::string second_axis = paired ? gap + axis : "";
            text += margin;
            text += dim(axis + second_axis);
            text += '\n';
        }
    }
    return text;
}

} // namespace sspmap::report
