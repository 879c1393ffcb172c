#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "backends/loihi/chip.hpp"
#include "mapping/spinnaker/machine.hpp"
#include "tools/report/pictures.hpp"
#include "tools/report/svg.hpp"
#include "tools/report/text.hpp"

namespace sspmap::report {
namespace {

namespace loihi = backends::loihi;
using backends::CoreSite;

constexpr double plan_width = 500;
constexpr double plan_height = 460;
constexpr double largest_tile = 170;
constexpr double tile_fill = 0.7; ///< the rest of a tile's pitch is room for links
constexpr std::size_t most_tooltips = 1024;

/// The smallest rectangle of routers that holds some.
struct Bounds {
    int left = std::numeric_limits<int>::max();
    int right = std::numeric_limits<int>::min();
    int bottom = std::numeric_limits<int>::max();
    int top = std::numeric_limits<int>::min();

    void add(int x, int y) {
        *this = {std::min(left, x), std::max(right, x), std::min(bottom, y), std::max(top, y)};
    }
};

/// Where routers and their cores are drawn.
class FloorPlan {
public:
    explicit FloorPlan(const driver::RunResult& run) {
        const bool is_loihi = run.program.manifest().target != driver::Target::Spinnaker;
        const int slots = is_loihi ? loihi::cores_per_tile : mapping::spinnaker::core_count;
        for (const CoreSite& core : run.program.inventory().cores) {
            // Whole chips are drawn. A SpiNNaker chip has one router.
            const int across = is_loihi ? loihi::chip_width_tiles : 1;
            const int up = is_loihi ? loihi::chip_height_tiles : 1;
            for (Bounds* bounds : {&bounds_, &chips_[core.chip]}) {
                bounds->add(core.x / across * across, core.y / up * up);
                bounds->add((core.x / across + 1) * across - 1, (core.y / up + 1) * up - 1);
            }
        }
        for (const emulator::LinkUsage& link : run.usage.links) {
            bounds_.add(link.from_x, link.from_y);
            bounds_.add(link.to_x, link.to_y);
        }
        cores_across_ = static_cast<int>(std::ceil(std::sqrt(slots)));
        pitch_ = std::min({largest_tile, plan_width / columns(), plan_height / rows()});
    }

    [[nodiscard]] Svg start(std::string_view description) const {
        Svg svg(pitch_ * columns(), pitch_ * rows(), description);
        for (int x = bounds_.left; x <= bounds_.right; ++x) {
            for (int y = bounds_.bottom; y <= bounds_.top; ++y) {
                svg.patch(tile(x, y), "#f1f3f6");
            }
        }
        svg.flush_patches();
        for (const auto& [chip, routers] : chips_) {
            svg.rectangle({pitch_ * (routers.left - bounds_.left + 0.03),
                           pitch_ * (bounds_.top - routers.top + 0.03),
                           pitch_ * (routers.right - routers.left + 0.94),
                           pitch_ * (routers.top - routers.bottom + 0.94)},
                          R"(class="chip" rx="3")");
        }
        return svg;
    }

    [[nodiscard]] Box tile(int x, int y) const {
        const double inset = (1 - tile_fill) / 2;
        return {pitch_ * (x - bounds_.left + inset), pitch_ * (bounds_.top - y + inset), pitch_ * tile_fill,
                pitch_ * tile_fill};
    }

    [[nodiscard]] Box core(const CoreSite& site) const {
        const Box whole = tile(site.x, site.y);
        const double side = whole.width / cores_across_;
        const int row = site.slot / cores_across_;
        return {whole.x + side * (site.slot % cores_across_ + 0.05), whole.y + side * (row + 0.05),
                side * 0.9, side * 0.9};
    }

    /// From the rim of one tile to the next, kept to one side so that both directions show.
    [[nodiscard]] std::string link(const emulator::LinkUsage& link) const {
        // A longer link wraps around a torus, and so leaves by the far side.
        const auto heading = [](int change) { return std::abs(change) > 1 ? (change > 0 ? -1 : 1) : change; };
        const double right = heading(link.to_x - link.from_x);
        const double down = -heading(link.to_y - link.from_y);
        const Box from = tile(link.from_x, link.from_y);
        const double half = from.width / 2;
        const double length = pitch_ - from.width;
        return fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}", from.x + half * (1 + right - 0.3 * down),
                           from.y + half * (1 + down + 0.3 * right), length * right, length * down);
    }

    [[nodiscard]] double pitch() const { return pitch_; }

private:
    [[nodiscard]] int columns() const { return bounds_.right - bounds_.left + 1; }
    [[nodiscard]] int rows() const { return bounds_.top - bounds_.bottom + 1; }

    Bounds bounds_;
    std::map<int, Bounds> chips_;
    int cores_across_ = 2;
    double pitch_ = 0;
};

template <typename Describe>
void add_tooltips(Svg& svg, const FloorPlan& plan, const std::vector<CoreSite>& cores,
                  const Describe& describe) {
    svg.flush_patches();
    for (std::size_t core = 0; core < cores.size() && cores.size() <= most_tooltips; ++core) {
        svg.rectangle(plan.core(cores[core]), R"(class="core")",
                      fmt::format("core {} on chip {}: {}", core, cores[core].chip, describe(core)));
    }
}

} // namespace

std::string use_picture(const driver::RunResult& run) {
    const auto& cores = run.program.inventory().cores;
    const FloorPlan plan(run);
    Svg svg = plan.start("use of each core");
    for (const CoreSite& site : cores) {
        const Box box = plan.core(site);
        const double filled = box.height * std::clamp(site.fullness, 0.0, 1.0);
        const std::string colour = node_colour(site.main_owner);
        svg.patch({box.x, box.y, box.width, box.height - filled}, colour + "33");
        svg.patch({box.x, box.y + box.height - filled, box.width, filled}, colour);
    }
    add_tooltips(svg, plan, cores, [&](std::size_t core) {
        return fmt::format("{}, mostly of {}; {:.0f}% full", counted(cores[core].neurons, "neuron"),
                           run.program.graph().nodes.at(cores[core].main_owner).name,
                           100 * cores[core].fullness);
    });
    return svg.finish();
}

std::string traffic_picture(const driver::RunResult& run) {
    const auto& cores = run.program.inventory().cores;
    const FloorPlan plan(run);
    Svg svg = plan.start("busy time of each core, and messages on each link");
    std::vector<double> busy_s = run.usage.core_busy_seconds;
    busy_s.resize(cores.size());
    const double busiest_s = std::ranges::max(busy_s);
    for (std::size_t core = 0; core < cores.size(); ++core) {
        svg.patch(plan.core(cores[core]), heat_colour(0.08 + 0.92 * busy_s[core] / busiest_s));
    }
    add_tooltips(svg, plan, cores,
                 [&](std::size_t core) { return "busy for " + with_unit(busy_s[core], "s"); });

    const auto& links = run.usage.links;
    const auto most =
        links.empty() ? 0 : std::ranges::max(links, {}, &emulator::LinkUsage::messages).messages;
    for (const emulator::LinkUsage& link : links) {
        if (link.messages > 0) {
            const double width = plan.pitch() * (0.015 + 0.16 * double(link.messages) / double(most));
            svg.path(plan.link(link), fmt::format(R"(class="link" stroke-width="{:.2g}")", width),
                     links.size() <= most_tooltips ? counted(link.messages, "message") : "");
        }
    }
    return svg.finish();
}

std::string raster_picture(const frontend::Graph& graph, const driver::Raster& raster) {
    constexpr double left = 110;
    constexpr double width = 920;
    constexpr double group_gap = 8;
    const auto& rows = raster.rows();
    const double row_height = rows.size() > 100 ? 2 : 4;
    const std::int64_t first = raster.first_step();
    const double step_width = width / static_cast<double>(raster.last_step() - first + 1);

    std::vector<double> tops{0};
    for (std::size_t row = 1; row <= rows.size(); ++row) {
        const bool new_node = row == rows.size() || rows[row].owner != rows[row - 1].owner;
        tops.push_back(tops.back() + row_height + (new_node ? group_gap : 0));
    }
    Svg svg(left + width + 4, tops.back() + 16, "spike raster");
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (row == 0 || rows[row].owner != rows[row - 1].owner) {
            svg.text(left - 8, tops[row] + 9, shortened(graph.nodes.at(rows[row].owner).name, 15),
                     "label end");
        }
        for (std::int64_t step = first; step <= raster.last_step(); ++step) {
            const std::int64_t start = step;
            while (step <= raster.last_step() && raster.spiked(row, step)) {
                ++step;
            }
            if (step > start) {
                svg.patch({left + step_width * double(start - first), tops[row],
                           step_width * double(step - start), row_height},
                          node_colour(rows[row].owner));
            }
        }
    }
    svg.path(fmt::format("M{} {}h{}", left, tops.back() - 3, width), R"(class="axis")");
    svg.text(left, tops.back() + 11, "step " + grouped(first));
    svg.text(left + width, tops.back() + 11, "step " + grouped(raster.last_step()), "end");
    return svg.finish();
}

} // namespace sspmap::report
