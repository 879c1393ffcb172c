#include "emulator/loihi/costs.hpp"

#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace sspmap::emulator::loihi {
namespace {

Ticks nanoseconds(double time_ns) {
    return static_cast<Ticks>(std::lround(time_ns * 100));
}

Cost cost(double time_ns, double energy_pj) {
    return {nanoseconds(time_ns), energy_pj * 1e-12};
}

/// From arch/loihi.yaml of SANA-FE 2.2, but for the weight update (Davies et al. 2018, table 2) and the
/// static power (Frady et al. 2020). No cost of a chip crossing is public, so ten hops are assumed.
Costs loihi1_chip() {
    return {.neuron_update = cost(9.7, 72.8),
            .spike = cost(30, 69.3),
            .message_out = cost(5.1, 111),
            .message_in = cost(16, 0),
            .synapse = cost(3.8, 35.5),
            .weight_update = cost(6.1, 120),
            .hop_east_west = cost(4.1, 3.0),
            .hop_north_south = cost(6.5, 4.2),
            .chip_crossing = cost(41, 30),
            .static_watts = 3.34 / 32};
}

/// Loihi 1's costs with the speed-ups that Intel's Loihi 2 brief (2021) claims. Energies are not public.
Costs loihi2_chip() {
    Costs costs = loihi1_chip();
    costs.neuron_update.ticks /= 2;
    costs.synapse.ticks /= 5;
    costs.spike.ticks /= 10;
    costs.static_watts = 0.232; // lava-dl's PilotNet benchmark
    costs.estimated = true;
    return costs;
}

/// SANA-FE's table, by the tiles in use.
double loihi1_barrier_ns(std::size_t tiles) {
    static const std::map<std::size_t, double> from_tiles{{0, 600}, {2, 1000}, {4, 1400}, {29, 1800}};
    return std::prev(from_tiles.upper_bound(tiles))->second;
}

} // namespace

Costs costs_of(const backends::loihi::Image& image) {
    std::set<int> chips;
    std::set<std::pair<int, int>> tiles;
    for (const backends::loihi::Core& core : image.cores) {
        chips.insert(core.place.chip);
        tiles.emplace(core.place.chip, core.place.tile);
    }
    const bool second = image.generation == backends::loihi::Generation::Loihi2;
    Costs costs = second ? loihi2_chip() : loihi1_chip();
    // The brief's least step is 200 ns, where Loihi 1's is 600.
    costs.barrier = nanoseconds(loihi1_barrier_ns(tiles.size()) / (second ? 3 : 1));
    if (chips.size() > 1) {
        // Eight doublings lead from one chip's 1.8 us to the 14 us that Frady et al. measured on 256.
        costs.barrier += nanoseconds((14000 - 1800) / 8.0) * std::bit_width(chips.size() - 1);
        costs.estimated = true;
    }
    costs.static_watts *= static_cast<double>(chips.size());
    return costs;
}

} // namespace sspmap::emulator::loihi
