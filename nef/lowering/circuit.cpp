#include "nef/lowering/circuit.hpp"

#include <algorithm>

namespace sspmap::nef {

void drop_unread_units(Circuit& circuit) {
    std::vector<std::size_t>& unit_of = circuit.unit_of_wire;
    std::vector<bool> live(circuit.units.size());
    std::vector<std::size_t> unvisited;
    const auto reach = [&](const std::vector<Sum>& sums) {
        for (const Sum& sum : sums) {
            for (const Tap& tap : sum) {
                if (!live[unit_of[tap.wire]]) {
                    live[unit_of[tap.wire]] = true;
                    unvisited.push_back(unit_of[tap.wire]);
                }
            }
        }
    };
    reach({constant(1)});
    for (const Outlet& outlet : circuit.outlets) {
        reach(outlet.sums);
    }
    while (!unvisited.empty()) {
        const std::size_t index = unvisited.back();
        unvisited.pop_back();
        reach(circuit.units[index].inputs);
    }
    std::erase_if(circuit.units, [&](const Unit& unit) { return !live[unit_of[unit.first_output]]; });
    for (std::size_t index = 0; index < circuit.units.size(); ++index) {
        const Unit& unit = circuit.units[index];
        std::fill_n(unit_of.begin() + unit.first_output, unit.outputs, index);
    }
}

} // namespace sspmap::nef
