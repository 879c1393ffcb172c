#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace sspmap::report {

/// A user's text, safe between tags and inside a quoted attribute.
[[nodiscard]] std::string escaped(std::string_view text);

/// The colour that marks one node throughout the report.
[[nodiscard]] const char* node_colour(std::size_t node);
/// From near white at 0 to dark blue at 1, in a few dozen steps.
[[nodiscard]] std::string heat_colour(double share);

struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
};

/// A picture, styled by the classes of report.css. All text given to it is escaped.
class Svg {
public:
    Svg(double width, double height, std::string_view description);

    void text(double x, double y, std::string_view content, std::string_view classes = "");
    /// `attributes` are the report's own markup, never a user's text.
    void path(std::string_view outline, std::string_view attributes, std::string_view tooltip = "");
    void rectangle(const Box& box, std::string_view attributes, std::string_view tooltip = "");
    /// Rectangles of one colour are merged into one path, which keeps large pictures small and quick.
    void patch(const Box& box, const std::string& colour);
    /// Draws the patches so far, so that what follows lies on top of them.
    void flush_patches();

    [[nodiscard]] std::string finish();

private:
    std::string markup_;
    std::map<std::string, std::string> patches_;
};

} // namespace sspmap::report
