#include "emulator/loihi/mesh.hpp"

#include <algorithm>

namespace sspmap::emulator::loihi {
namespace {

constexpr int chip_width = 8;
constexpr int chip_height = 4;

} // namespace

Mesh::Mesh(const backends::loihi::Image& image, const Costs& costs) {
    int width = 0;
    for (const backends::loihi::Core& core : image.cores) {
        const Router router{core.place.chip * chip_width + core.place.tile / chip_height,
                            core.place.tile % chip_height};
        routers_.push_back(router);
        width = std::max(width, router.x + 1);
        height_ = std::max(height_, router.y + 1);
    }
    for (int x = 0; x < width; ++x) {
        for (int y = 0; y < height_; ++y) {
            // In the order of Direction.
            for (const Router to : {Router{x + 1, y}, Router{x - 1, y}, Router{x, y + 1}, Router{x, y - 1}}) {
                const bool crosses =
                    to.x / chip_width != x / chip_width || to.y / chip_height != y / chip_height;
                const Cost& hop = to.y == y ? costs.hop_east_west : costs.hop_north_south;
                links_.push_back({x, y, to.x, to.y});
                link_costs_.push_back(crosses ? costs.chip_crossing : hop);
            }
        }
    }
}

} // namespace sspmap::emulator::loihi
