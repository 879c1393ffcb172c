#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/loihi/chip.hpp"
#include "emulator/chip.hpp"
#include "emulator/loihi/costs.hpp"

namespace sspmap::emulator::loihi {

/// The routers of the machine, and the paths between cores: east or west first, then north or south.
class Mesh {
public:
    Mesh(const backends::loihi::Image& image, const Costs& costs);

    /// Stands for the host as either end of a path.
    [[nodiscard]] std::uint32_t host() const { return routers_.size() - 1; }
    [[nodiscard]] std::size_t links() const { return links_.size(); }
    /// The ends of a link, with no messages counted.
    [[nodiscard]] const LinkUsage& ends(std::size_t link) const { return links_[link]; }
    [[nodiscard]] const Cost& cost(std::size_t link) const { return link_costs_[link]; }

    /// Calls `visit(link)` for each hop from one core to another.
    template <typename Visit>
    void for_each_hop(std::uint32_t from_core, std::uint32_t to_core, Visit visit) const {
        Router at = routers_[from_core];
        const Router to = routers_[to_core];
        for (; at.x < to.x; ++at.x) {
            visit(link(at, East));
        }
        for (; at.x > to.x; --at.x) {
            visit(link(at, West));
        }
        for (; at.y < to.y; ++at.y) {
            visit(link(at, North));
        }
        for (; at.y > to.y; --at.y) {
            visit(link(at, South));
        }
    }

private:
    enum Direction : std::uint8_t { East, West, North, South, Directions };
    using Router = backends::loihi::Router;

    [[nodiscard]] std::size_t link(Router from, Direction direction) const {
        return static_cast<std::size_t>(from.x * height_ + from.y) * Directions + direction;
    }

    int height_ = 0;
    std::vector<Router> routers_; ///< of each core, and then of the host
    std::vector<LinkUsage> links_;
    std::vector<Cost> link_costs_;
};

} // namespace sspmap::emulator::loihi
