#include "mapping/place.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "frontend/support/random.hpp"

namespace sspmap::mapping {
namespace {

constexpr std::uint32_t vacant = host - 1;

/// A search ends after this many swaps were tried for each core, or sooner when the flows are dense.
constexpr std::size_t trials_per_core = 48;
constexpr std::size_t base_flow_visits = 100'000;
constexpr std::size_t visits_per_flow = 8;

/// One flow for each pair of different ends.
std::vector<Flow> merged(std::span<const Flow> flows) {
    std::vector<Flow> sorted(flows.begin(), flows.end());
    std::ranges::stable_sort(sorted, {}, [](const Flow& flow) { return std::pair(flow.from, flow.to); });
    std::vector<Flow> result;
    for (const Flow& flow : sorted) {
        if (!result.empty() && result.back().from == flow.from && result.back().to == flow.to) {
            result.back().messages += flow.messages;
        } else if (flow.from != flow.to) {
            result.push_back(flow);
        }
    }
    return result;
}

/// Seats the cores in order, and then keeps each random swap of two seats that lowers a cost.
class Placer {
public:
    Placer(std::size_t cores, std::span<const Flow> flows, const Sites& sites)
        : sites_(sites), flows_(merged(flows)), flows_of_(cores), seat_of_(cores) {
        for (std::uint32_t site = 0; seat_sites_.size() < cores; ++site) {
            if (site == sites.capacities.size()) {
                throw std::invalid_argument("place: there are more cores than the sites can take");
            }
            seat_sites_.insert(seat_sites_.end(), sites.capacities[site], site);
        }
        std::iota(seat_of_.begin(), seat_of_.end(), 0U);
        seated_ = seat_of_;
        seated_.resize(seat_sites_.size(), vacant);
        for (std::uint32_t index = 0; index < flows_.size(); ++index) {
            for (const std::uint32_t end : {flows_[index].from, flows_[index].to}) {
                if (end != host) {
                    flows_of_.at(end).push_back(index);
                }
            }
        }
    }

    void shorten_routes() {
        search([&](const Flow& flow, double sign) {
            return sign * flow.messages * sites_.distance(site_of(flow.from), site_of(flow.to));
        });
    }

    /// The cost is the sum of squared loads, which falls when routes shorten and when loads even out.
    void relieve_links() {
        std::vector<double> loads(sites_.links);
        std::vector<std::uint32_t> links;
        const auto charge = [&](const Flow& flow, double sign) {
            links.clear();
            sites_.route(site_of(flow.from), site_of(flow.to), links);
            const double change = sign * flow.messages;
            double cost = 0;
            for (const std::uint32_t link : links) {
                cost += change * (2 * loads[link] + change);
                loads[link] += change;
            }
            return cost;
        };
        for (const Flow& flow : flows_) {
            charge(flow, 1);
        }
        search(charge);
    }

    [[nodiscard]] std::vector<std::uint32_t> result() const {
        std::vector<std::uint32_t> sites(seat_of_.size());
        std::ranges::transform(seat_of_, sites.begin(),
                               [&](std::uint32_t seat) { return seat_sites_[seat]; });
        return sites;
    }

private:
    /// `charge(flow, sign)` lays a flow (+1) or lifts it (-1), and returns the change in cost.
    template <typename Charge>
    void search(const Charge& charge) {
        const std::size_t most_visits = base_flow_visits + visits_per_flow * flows_.size();
        std::size_t visits = 0;
        for (std::size_t trial = 0; trial < trials_per_core * seat_of_.size() && visits < most_visits;
             ++trial) {
            const auto core = static_cast<std::uint32_t>(random_.below(seat_of_.size()));
            const std::uint32_t here = seat_of_[core];
            const std::uint32_t there = propose_seat(core);
            if (seat_sites_[here] == seat_sites_[there]) {
                continue;
            }
            collect_moved(core, seated_[there]);
            visits += moved_.size();
            if (swap_seats(here, there, charge) >= -1e-9) {
                swap_seats(here, there, charge);
            }
        }
    }

    /// Half of the time a seat near a partner's, and otherwise any.
    std::uint32_t propose_seat(std::uint32_t core) {
        const std::vector<std::uint32_t>& own = flows_of_[core];
        if (!own.empty() && random_.below(2) == 0) {
            const Flow& flow = flows_[own[random_.below(own.size())]];
            const std::uint32_t partner = flow.from == core ? flow.to : flow.from;
            if (partner != host) {
                const std::int64_t reach = sites_.capacities[site_of(partner)];
                const std::int64_t offset = static_cast<std::int64_t>(random_.below(2 * reach + 1)) - reach;
                return std::clamp<std::int64_t>(seat_of_[partner] + offset, 0, std::ssize(seated_) - 1);
            }
        }
        return random_.below(seated_.size());
    }

    void collect_moved(std::uint32_t core, std::uint32_t other) {
        moved_.clear();
        if (other == vacant) {
            moved_ = flows_of_[core];
        } else {
            std::ranges::set_union(flows_of_[core], flows_of_[other], std::back_inserter(moved_));
        }
    }

    template <typename Charge>
    double swap_seats(std::uint32_t first, std::uint32_t second, const Charge& charge) {
        double change = 0;
        for (const std::uint32_t flow : moved_) {
            change += charge(flows_[flow], -1);
        }
        std::swap(seated_[first], seated_[second]);
        for (const std::uint32_t seat : {first, second}) {
            if (seated_[seat] != vacant) {
                seat_of_[seated_[seat]] = seat;
            }
        }
        for (const std::uint32_t flow : moved_) {
            change += charge(flows_[flow], 1);
        }
        return change;
    }

    [[nodiscard]] std::uint32_t site_of(std::uint32_t core) const {
        return core == host ? sites_.host_site : seat_sites_[seat_of_[core]];
    }

    const Sites& sites_;
    std::vector<Flow> flows_;
    std::vector<std::vector<std::uint32_t>> flows_of_; ///< [core], rising
    std::vector<std::uint32_t> seat_of_;               ///< [core]
    std::vector<std::uint32_t> seat_sites_;            ///< [seat]
    std::vector<std::uint32_t> seated_;                ///< [seat]: a core, or vacant
    std::vector<std::uint32_t> moved_;                 ///< the flows that the swap on trial reroutes
    Random random_{0, "place"};
};

} // namespace

std::vector<std::uint32_t> place(std::size_t cores, std::span<const Flow> flows, const Sites& sites) {
    Placer placer(cores, flows, sites);
    placer.shorten_routes();
    if (sites.route) {
        placer.relieve_links();
    }
    return placer.result();
}

} // namespace sspmap::mapping
