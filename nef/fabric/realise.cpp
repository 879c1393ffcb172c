#include <algorithm>
#include <utility>

#include "nef/fabric/fabric.hpp"

namespace sspmap::nef {
namespace {

/// The last wire that a unit reads.
WireId last_wire_read(const Unit& unit) {
    WireId last = 0;
    for (const Sum& input : unit.inputs) {
        last = std::max(last, input.empty() ? 0 : input.back().wire);
    }
    return last;
}

bool takes_in_rows(const UnitKind& kind) {
    const auto* flow = std::get_if<unit::Flow>(&kind);
    return std::holds_alternative<unit::Memory>(kind) || std::holds_alternative<unit::Recall>(kind) ||
           (flow != nullptr && flow->per_row);
}

} // namespace

Realisation Fabric::realise(const Circuit& circuit, std::span<const std::size_t> choices) {
    Realisation result{.wires = std::vector<Signal>(circuit.unit_of_wire.size())};
    for (const Unit& unit : circuit.units) {
        if (const auto* send = std::get_if<unit::Send>(&unit.kind)) {
            result.lines.push_back(send->line);
            result.wires[unit.first_output] = wiring_.add_line(line_bits(send->line));
        }
    }
    wiring_.pin(result.wires[one_wire], {.aligned = false});
    add_own_lines(result.lines);

    const auto connect = [&](const Unit& unit, const Block& block) {
        wiring_.owner = unit.owner;
        std::vector<Signal> inputs(unit.inputs.size());
        for (std::size_t input = 0; input < inputs.size(); ++input) {
            for (const Tap& tap : unit.inputs[input]) {
                if (tap.wire > unit.first_output && std::holds_alternative<unit::Population>(unit.kind)) {
                    wiring_.pin(result.wires[tap.wire], {.aligned = false});
                }
                inputs[input] = std::move(inputs[input]) + tap.weight * result.wires[tap.wire];
            }
            if (takes_in_rows(unit.kind)) {
                result.stage_settle_steps =
                    std::max(result.stage_settle_steps, wiring_.pace(inputs[input]).settle_steps);
            }
        }
        block.connect(std::move(inputs));
    };

    // Each unit is connected as soon as all that it reads has been placed.
    std::multimap<WireId, std::pair<const Unit*, Block>> waiting;
    for (std::size_t index = 0; index < circuit.units.size(); ++index) {
        const Unit& unit = circuit.units[index];
        wiring_.owner = unit.owner;
        std::visit(
            [&](const auto& kind) {
                if constexpr (requires { place(kind, Grade{}); }) {
                    Block block = place(kind, grades(unit.kind)[choices[index]]);
                    std::ranges::move(block.outputs, result.wires.begin() + unit.first_output);
                    waiting.emplace(last_wire_read(unit), std::pair{&unit, std::move(block)});
                }
            },
            unit.kind);
        while (!waiting.empty() && waiting.begin()->first < unit.first_output + unit.outputs) {
            connect(*waiting.begin()->second.first, waiting.begin()->second.second);
            waiting.erase(waiting.begin());
        }
    }

    for (const Signal& wire : result.wires) {
        result.paces.push_back(wiring_.pace(wire));
    }
    result.period_steps = period_steps_;
    result.network = std::move(wiring_.network);
    return result;
}

} // namespace sspmap::nef
