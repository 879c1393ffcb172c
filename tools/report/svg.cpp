#include "tools/report/svg.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "tools/report/text.hpp"

namespace sspmap::report {
namespace {

std::string element(std::string_view name, std::string_view attributes, std::string_view tooltip) {
    return tooltip.empty()
               ? fmt::format("<{} {}/>", name, attributes)
               : fmt::format("<{0} {1}><title>{2}</title></{0}>", name, attributes, escaped(tooltip));
}

} // namespace

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : printable(text)) {
        const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        safe += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return safe;
}

const char* node_colour(std::size_t node) {
    constexpr std::array colours{"#3b6fb6", "#d9822b", "#2f9c74", "#c4475b", "#7d5fb2",
                                 "#2a9db5", "#a08a1f", "#cf6fa8", "#6b7b8c", "#8a5a3c"};
    return colours[node % colours.size()];
}

std::string heat_colour(double share) {
    constexpr std::array<std::array<double, 3>, 4> stops{
        {{247, 250, 253}, {150, 204, 222}, {46, 120, 184}, {16, 36, 96}}};
    constexpr double levels = 36;
    const double level = std::round((share > 0 ? std::min(share, 1.0) : 0) * levels);
    const double place = level / levels * (stops.size() - 1);
    const auto below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    std::string colour = "#";
    for (std::size_t channel = 0; channel < 3; ++channel) {
        colour +=
            fmt::format("{:02x}", std::lround(std::lerp(stops[below][channel], stops[below + 1][channel],
                                                        place - static_cast<double>(below))));
    }
    return colour;
}

Svg::Svg(double width, double height, std::string_view description)
    : markup_(
          fmt::format(R"(<svg role="img" aria-label="{2}" viewBox="0 0 {0:.0f} {1:.0f}" width="{0:.0f}">)",
                      width, height, escaped(description))) {}

void Svg::text(double x, double y, std::string_view content, std::string_view classes) {
    markup_ +=
        fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, classes, escaped(content));
}

void Svg::path(std::string_view outline, std::string_view attributes, std::string_view tooltip) {
    markup_ += element("path", fmt::format(R"(d="{}" {})", outline, attributes), tooltip);
}

void Svg::rectangle(const Box& box, std::string_view attributes, std::string_view tooltip) {
    markup_ += element("rect",
                       fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" {})", box.x, box.y,
                                   box.width, box.height, attributes),
                       tooltip);
}

void Svg::patch(const Box& box, const std::string& colour) {
    patches_[colour] +=
        fmt::format("M{0:.5g} {1:.5g}h{2:.4g}v{3:.4g}h-{2:.4g}z", box.x, box.y, box.width, box.height);
}

void Svg::flush_patches() {
    for (const auto& [colour, outline] : patches_) {
        path(outline, fmt::format(R"(class="patch" fill="{}")", colour));
    }
    patches_.clear();
}

std::string Svg::finish() {
    flush_patches();
    return std::move(markup_) + "</svg>\n";
}

} // namespace sspmap::report
