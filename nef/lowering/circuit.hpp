#pragma once

#include <compare>
#include <memory>
#include <variant>
#include <vector>

#include "nef/host/line.hpp"
#include "nef/host/readout.hpp"
#include "nef/host/schedule.hpp"
#include "nef/lowering/sum.hpp"
#include "nef/neurons/shape.hpp"

namespace sspmap::nef {

/// The primitives that every operator lowers to. All their inputs and outputs lie in [-1, 1].
namespace unit {

/// No inputs. A line from the host.
struct Send {
    HostLine line;
    auto operator<=>(const Send&) const = default;
};

/// Inputs a and b, and output a * b; or their real and imaginary parts in that order.
struct Product {
    bool complex = false;
    bool from_host = false;
    bool binary = false; ///< each operand is 0 or 1
    bool pulsed = false; ///< it sees one row at a time from rest, and only its total over the row matters
    auto operator<=>(const Product&) const = default;
};

/// An NEF ensemble. If its shape is inhibitable, a last input of 1 silences it.
struct Population {
    std::shared_ptr<const Shape> shape;
    auto operator<=>(const Population&) const = default;
};

/// Passes its input on through a few neurons.
struct Relay {
    int least_levels = 1; ///< spikes that it must be able to send in one step
    int most_levels = 16;
    bool evens = false; ///< it averages over the period of the memories
    auto operator<=>(const Relay&) const = default;
};

/// Passes its first input while its second is 1, and nothing while that is 0.
struct Gate {
    int most_levels = 16;
    auto operator<=>(const Gate&) const = default;
};

/// Adds input / capacity in each row's hold, and keeps the total without drift.
struct Memory {
    double capacity = 1;
    auto operator<=>(const Memory&) const = default;
};

/// An integrator fit for feedback. Inputs: the derivative over `speed`, a gate as above, and the Start line.
/// Outputs: the state, advanced to make up for the flow's own latency, and the derivative past the gate.
struct Flow {
    double speed = 0; ///< the most that it moves in a step, or in a row's hold if `per_row`
    bool per_row = false;
    double stiffness = 0; ///< how fast the loop around it acts, in the same unit
    double start = 0;
    double reach = 1;       ///< the largest value that it must hold
    bool corrected = false; ///< its loop pulls it to a point of rest
    int neurons = 0;        ///< its share of a count that the user fixed; 0 leaves it to the sizing
    auto operator<=>(const Flow&) const = default;
};

/// Learned weights from key cells to `rows` outputs. Inputs: a gate, a target for each row, then the cells,
/// each one neuron. Over an open hold, an active cell's weights close all but exp(-exposure) of their error.
struct Recall {
    /// The weight that stands for 1. The rest, up to 127, is room for overshoot.
    static constexpr double full_weight = 115;

    std::size_t rows = 0;
    double exposure = 0;
    auto operator<=>(const Recall&) const = default;
};

/// Weights that the host rewrites, from its inputs to `rows` outputs. Each input has two weights in a row, on
/// its positive and on its negative part.
struct Matrix {
    /// The weight that stands for `largest`.
    static constexpr double full_weight = 127;

    std::size_t rows = 0;
    std::size_t columns = 0;
    double largest = 1;
    auto operator<=>(const Matrix&) const = default;
};

} // namespace unit

using UnitKind = std::variant<unit::Send, unit::Product, unit::Population, unit::Relay, unit::Gate,
                              unit::Memory, unit::Flow, unit::Recall, unit::Matrix>;

struct Unit {
    UnitKind kind;
    frontend::NodeId owner = 0;
    std::vector<Sum> inputs; ///< only flows and populations read wires that come later
    WireId first_output = 0;
    std::size_t outputs = 1;
};

/// What the host reads for one output.
struct Outlet {
    Readout readout; ///< without its terms, which need the probes
    std::vector<Sum> sums;
    /// For each sum, how its squared error adds to the output's.
    std::vector<double> importance;
    /// The error in each real part of the spectrum that goes with an output error of 1.
    double noise_per_error = 0;
    double method_error = 0; ///< what the lowering itself loses, as by a grid
    int least_window_steps = 1;
    bool moves = false; ///< it follows a state that moves with time
};

/// A model as a signal-flow graph, before any neuron is chosen.
struct Circuit {
    std::vector<Unit> units;
    std::vector<std::size_t> unit_of_wire; ///< an index into `units`; meaningless for a dropped unit's wires
    std::vector<Outlet> outlets;
    Staging staging;
};

/// Drops the units that no outlet depends on. Wires keep their numbers.
void drop_unread_units(Circuit& circuit);

} // namespace sspmap::nef
