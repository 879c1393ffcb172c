#include "emulator/loihi/mesh.hpp"

#include <algorithm>

namespace sspmap::emulator::loihi {

Mesh::Mesh(const backends::loihi::Image& image, const Costs& costs) {
    using backends::loihi::chip_height_tiles;
    using backends::loihi::chip_width_tiles;
    for (const backends::loihi::Core& core : image.cores) {
        routers_.push_back(router_of(core.place));
    }
    routers_.emplace_back();
    const int width = std::ranges::max(routers_, {}, &Router::x).x + 1;
    height_ = std::ranges::max(routers_, {}, &Router::y).y + 1;
    for (int x = 0; x < width; ++x) {
        for (int y = 0; y < height_; ++y) {
            // In the order of Direction.
            for (const Router to : {Router{x + 1, y}, Router{x - 1, y}, Router{x, y + 1}, Router{x, y - 1}}) {
                const bool crosses = to.x / chip_width_tiles != x / chip_width_tiles ||
                                     to.y / chip_height_tiles != y / chip_height_tiles;
                const Cost& hop = to.y == y ? costs.hop_east_west : costs.hop_north_south;
                links_.push_back({x, y, to.x, to.y});
                link_costs_.push_back(crosses ? costs.chip_crossing : hop);
            }
        }
    }
}

} // namespace sspmap::emulator::loihi
