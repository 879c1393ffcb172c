#include "tools/driver/warnings.hpp"

#include <fmt/core.h>

#include "nef/sizing/sizing.hpp"
#include "tools/driver/layout.hpp"
#include "tools/driver/outcome.hpp"

namespace sspmap::driver {

std::vector<std::string> program_warnings(const Program& program, Level level) {
    std::vector<std::string> lines;
    const frontend::Graph& graph = program.graph();
    const auto& budgets = program.manifest().budgets;
    for (std::size_t output = 0; level != Level::Exact && output < budgets.size(); ++output) {
        // A default tolerance that is out of reach is loosened, and then a poor reading is within it.
        const frontend::NodeId id = graph.outputs[output];
        if (const double usual = nef::tolerance_of(graph, id); budgets[output].tolerance > 2 * usual) {
            lines.push_back(
                warning(graph.nodes[id].where,
                        fmt::format("\"{}\" may have an error of {:.2g} ({}): the usual {:.2g} is "
                                    "out of reach with these settings",
                                    graph.nodes[id].name, budgets[output].tolerance,
                                    layout_of(graph, id).measure, usual)));
        }
    }
    if (level == Level::Chip && !program.origin()) {
        for (const nef::LostInput& lost : program.build().lost_inputs) {
            lines.push_back(warning(
                graph.nodes[lost.to].where,
                fmt::format("\"{}\" is too faint for \"{}\" on this target: {:.0f}% of its "
                            "weight rounds to zero",
                            graph.nodes[lost.from].name, graph.nodes[lost.to].name, 100 * lost.share)));
        }
    }
    return lines;
}

std::vector<std::string> chip_warnings(const frontend::Graph& graph, const emulator::Usage& usage,
                                       const emulator::Usage& before) {
    std::vector<std::string> lines;
    for (std::size_t node = 0; node < std::min(graph.nodes.size(), usage.owners.size()); ++node) {
        const std::int64_t earlier = node < before.owners.size() ? before.owners[node].overflows : 0;
        if (const std::int64_t count = usage.owners[node].overflows - earlier; count > 0) {
            lines.push_back(
                warning(graph.nodes[node].where,
                        fmt::format("neurons of \"{}\" overflowed {} times, so its value may be wrong",
                                    graph.nodes[node].name, count)));
        }
    }
    const std::int64_t overruns = usage.overruns - before.overruns;
    const std::int64_t dropped = usage.dropped_packets - before.dropped_packets;
    if (overruns > 0 || dropped > 0) {
        lines.push_back(
            warning({}, fmt::format("{} ticks overran and {} packets were dropped", overruns, dropped)));
    }
    return lines;
}

} // namespace sspmap::driver
