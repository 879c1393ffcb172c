#include <algorithm>
#include <cmath>

#include "nef/lowering/field.hpp"

/// The operators that keep something of each data row.
namespace sspmap::nef {
namespace {

/// While the gate is open for a row, dm/dt = rate * (input - m), which leaves exp(-rate) of the old value.
Sum forgetting(CircuitBuilder& builder, const Sum& input, double bound, double forget, const Sum& clock) {
    if (input.empty()) {
        return {};
    }
    const double rate = std::min(-std::log1p(-forget), 5.0);
    const unit::Flow flow{.speed = 2 * rate, .per_row = true, .stiffness = rate, .reach = 1.1};
    const Sum state = builder.open_loop(flow, 2)[0];
    builder.close_loop(state, flow, {0.5 * (1 / bound * input - state), clock, {}});
    return bound / forget * state;
}

/// One neuron for each symbol, which fires at every step while that symbol is asked for.
std::vector<Sum> key_cells(Context& context, frontend::SpaceId keys, const Sum& clock) {
    const std::vector<frontend::NodeId>& operands = context.node().operands;
    const std::size_t symbols = context.graph.spaces[keys].symbols.size();
    const auto matches = [&](frontend::NodeId vector) {
        const Field field(context, vector, std::span(&keys, 1));
        std::vector<Sum> match;
        match.reserve(symbols);
        for (std::size_t symbol = 0; symbol < symbols; ++symbol) {
            match.push_back(context.graph.nodes[vector].type.bound *
                            field.at(std::vector{static_cast<double>(symbol)}));
        }
        return match;
    };
    const unit::Population cell{rectifier_shape("key", 0.45, 0.1, 8, 2.5, 0)};
    std::vector<Sum> drives = matches(operands[0]);
    if (operands.size() > 2) {
        // The cue overrides the key, except while the key's row is being learned.
        std::vector<Sum> cues = matches(operands[2]);
        std::vector<Tap> any_cue;
        for (Sum& cue : cues) {
            if (context.plan.reads_data[operands[2]] || context.plan.holds_memory[operands[2]]) {
                cue = context.builder.add(cell, {cue - 2.0 * clock}, 1)[0];
                append(any_cue, cue, 1);
            }
        }
        const Sum cued = merged(any_cue);
        for (std::size_t symbol = 0; symbol < symbols; ++symbol) {
            drives[symbol] = drives[symbol] + (cued.empty() ? cues[symbol] : 2.0 * cues[symbol] - cued);
        }
    }
    for (Sum& drive : drives) {
        drive = context.builder.add(cell, {drive}, 1)[0];
    }
    return drives;
}

} // namespace

Lowered lower_op(Context& context, const frontend::op::Memory& op) {
    const Lowered& operand = context.operand(0);
    const double rows = op.forget > 0 ? 1 / op.forget : static_cast<double>(op.capacity);
    // Rows that are spread over a few dozen kernels cancel in most coefficients.
    Lowered result{.typical = operand.typical * std::max(0.25 * rows, std::sqrt(rows))};
    for (Phasor phasor : operand.vector) {
        if (op.forget > 0) {
            const Sum clock = context.stage_clock();
            result.vector.push_back(
                {forgetting(context.builder, phasor.real, phasor.bound, op.forget, clock),
                 forgetting(context.builder, phasor.imaginary, phasor.bound, op.forget, clock),
                 phasor.bound * rows});
            continue;
        }
        if (!context.plan.staging.pulsed) {
            phasor = context.builder.pass(unit::Gate{}, phasor, context.stage_clock());
        }
        result.vector.push_back(rows * context.builder.pass(unit::Memory{rows}, phasor));
    }
    return result;
}

Lowered lower_op(Context& context, const frontend::op::Associate& op) {
    const Lowered& value = context.operand(1);
    const Sum clock = context.stage_clock();
    const std::vector<Sum> cells = key_cells(context, op.keys, clock);

    // An SSP's first coefficient is 1, so it tells whether there is a value to learn.
    Sum gate = clock;
    if (!context.operand_type(1).axes.empty()) {
        const unit::Population detector{rectifier_shape("key", 0.15, 0.1, 8, 2.5, 0)};
        const Phasor& first = value.vector[0];
        gate = clock - constant(1) + context.builder.add(detector, {1 / first.bound * first.real}, 1)[0];
    }

    // Equal and conjugate coefficients share their weights.
    std::vector<Sum> inputs{gate};
    std::map<Sum, std::size_t> rows;
    const auto row_of = [&](const Sum& part, double bound) -> Tap {
        if (part.empty()) {
            return {};
        }
        const double scale = std::copysign(bound, part.front().weight);
        const auto [row, fresh] = rows.try_emplace(1 / scale * part, rows.size());
        if (fresh) {
            inputs.push_back(row->first);
        }
        return {static_cast<WireId>(row->second), scale};
    };
    std::vector<std::pair<Tap, Tap>> places;
    for (const Phasor& phasor : value.vector) {
        const Tap real = row_of(phasor.real, phasor.bound);
        places.emplace_back(real, row_of(phasor.imaginary, phasor.bound));
    }
    inputs.insert(inputs.end(), cells.begin(), cells.end());
    const unit::Recall recall{rows.size(), std::min(-std::log1p(-op.rate), 5.0)};
    const std::vector<Sum> recalled = context.builder.add(recall, std::move(inputs), rows.size());

    Lowered result{.typical = value.typical};
    const auto read = [&](const Tap& place) {
        return place.weight == 0 ? Sum{} : place.weight * recalled[place.wire];
    };
    for (std::size_t k = 0; k < places.size(); ++k) {
        result.vector.push_back({read(places[k].first), read(places[k].second), value.vector[k].bound});
    }
    return result;
}

} // namespace sspmap::nef
