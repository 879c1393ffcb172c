#include <algorithm>

#include <fmt/core.h>

#include "tools/report/pictures.hpp"
#include "tools/report/svg.hpp"
#include "tools/report/text.hpp"

namespace sspmap::report {
namespace {

constexpr double node_width = 168;
constexpr double column_pitch = node_width + 44;
constexpr double heading_height = 42;
constexpr double line_height = 15;
constexpr double node_gap = 16;
constexpr double margin = 8;

using Parts = std::vector<const driver::Part*>;

/// A node's column is its depth, but an input stands just before its first reader, to keep edges short.
std::vector<std::size_t> columns_of(const frontend::Graph& graph) {
    const std::size_t count = graph.nodes.size();
    std::vector<std::size_t> columns(count);
    std::vector<std::size_t> first_read(count, count);
    for (std::size_t node = 0; node < count; ++node) {
        for (const frontend::NodeId operand : graph.nodes[node].operands) {
            columns[node] = std::max(columns[node], columns[operand] + 1);
        }
        for (const frontend::NodeId operand : graph.nodes[node].operands) {
            first_read[operand] = std::min(first_read[operand], columns[node]);
        }
    }
    for (std::size_t node = 0; node < count; ++node) {
        if (graph.nodes[node].operands.empty() && first_read[node] < count) {
            columns[node] = first_read[node] - 1;
        }
    }
    return columns;
}

std::vector<Box> lay_out(const frontend::Graph& graph, const std::vector<Parts>& parts) {
    const std::vector<std::size_t> columns = columns_of(graph);
    std::vector<double> next_y(graph.nodes.size(), margin);
    std::vector<Box> boxes(graph.nodes.size());
    // Operators go first, so that the main chain runs along the top.
    for (const bool leaves : {false, true}) {
        for (std::size_t node = 0; node < boxes.size(); ++node) {
            if (graph.nodes[node].operands.empty() == leaves) {
                const double lines = line_height * static_cast<double>(parts[node].size());
                boxes[node] = {margin + column_pitch * static_cast<double>(columns[node]),
                               next_y[columns[node]], node_width,
                               heading_height + (lines > 0 ? lines + 6 : 0)};
                next_y[columns[node]] += boxes[node].height + node_gap;
            }
        }
    }
    return boxes;
}

void draw_edge(Svg& svg, const Box& from, const Box& to, double share, const char* attributes) {
    const double start_x = from.x + from.width;
    const double start_y = from.y + heading_height / 2;
    const double end_y = to.y + heading_height * share;
    svg.path(fmt::format("M{:.0f} {:.0f}C{:.0f} {:.0f} {:.0f} {:.0f} {:.0f} {:.0f}m-6-3.5l6 3.5l-6 3.5",
                         start_x, start_y, start_x + 26, start_y, to.x - 30, end_y, to.x - 1, end_y),
             attributes);
}

void draw_node(Svg& svg, const frontend::Graph& graph, frontend::NodeId id, const Box& box,
               const Parts& parts) {
    const frontend::Node& node = graph.nodes[id];
    const bool is_output = std::ranges::find(graph.outputs, id) != graph.outputs.end();
    const frontend::Cells* cells = cells_of(node);
    std::string kind = frontend::op_name(node.op);
    kind += cells == nullptr ? "" : cells->source == frontend::Source::Data ? ", from data" : ", from query";
    kind += is_output ? ", output" : "";
    svg.rectangle(box, parts.empty() ? R"(class="node bare" rx="4")" : R"(class="node" rx="4")",
                  node.name + " at " + to_string(node.where));
    svg.rectangle({box.x + 9, box.y + 9, 9, 9}, fmt::format(R"(fill="{}" rx="2")", node_colour(id)));
    svg.text(box.x + 24, box.y + 18, shortened(node.name, 18), "name");
    svg.text(box.x + 9, box.y + 34, kind);
    double y = box.y + heading_height - 3;
    for (const driver::Part* part : parts) {
        y += line_height;
        svg.text(box.x + 9, y, shortened(part->role, 18), "label");
        svg.text(box.x + box.width - 9, y, grouped(part->neurons), "label end");
    }
}

} // namespace

std::string graph_picture(const driver::Program& program) {
    const frontend::Graph& graph = program.graph();
    std::vector<Parts> parts(graph.nodes.size());
    for (const driver::Part& part : program.manifest().parts) {
        parts[part.node].push_back(&part);
    }
    const std::vector<Box> boxes = lay_out(graph, parts);
    double width = 0;
    double height = 0;
    for (const Box& box : boxes) {
        width = std::max(width, box.x + box.width + margin);
        height = std::max(height, box.y + box.height + margin);
    }
    Svg svg(width, height, "operator graph");
    for (std::size_t node = 0; node < boxes.size(); ++node) {
        const auto& operands = graph.nodes[node].operands;
        for (std::size_t index = 0; index < operands.size(); ++index) {
            draw_edge(svg, boxes[operands[index]], boxes[node],
                      double(index + 1) / double(operands.size() + 1), R"(class="edge")");
        }
        const auto* integrate = std::get_if<frontend::op::Integrate>(&graph.nodes[node].op);
        if (integrate != nullptr && integrate->correction) {
            draw_edge(svg, boxes[*integrate->correction], boxes[node], 0.85,
                      R"(class="edge" stroke-dasharray="4 3")");
        }
    }
    for (frontend::NodeId node = 0; node < boxes.size(); ++node) {
        draw_node(svg, graph, node, boxes[node], parts[node]);
    }
    return svg.finish();
}

} // namespace sspmap::report
