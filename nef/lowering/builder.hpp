#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "nef/lowering/circuit.hpp"

namespace sspmap::nef {

/// Adds units to a circuit, scaling what goes in and out so that callers work in the model's own units.
/// It folds constants into weights, and reuses a unit that already computes the same thing or its conjugate.
class CircuitBuilder {
public:
    explicit CircuitBuilder(bool share_units);

    /// The node that new units belong to.
    frontend::NodeId owner = 0;

    [[nodiscard]] Sum send(const HostLine& line);
    /// Notes that a wire only carries 0 or 1. Products of such wires need few neurons, and are exact.
    void mark_binary(const Sum& wire) { binary_.insert(wire); }
    [[nodiscard]] Sum multiply(const Sum& a, double a_bound, const Sum& b, double b_bound, bool pulsed);
    [[nodiscard]] Phasor multiply(const Phasor& a, const Phasor& b, bool pulsed);
    /// A relay, gate or memory, whose first input is `input` over its bound. The result is scaled back.
    [[nodiscard]] Sum pass(const UnitKind& kind, const Sum& input, double bound, const Sum& gate = {});
    [[nodiscard]] Phasor pass(const UnitKind& kind, const Phasor& input, const Sum& gate = {});
    [[nodiscard]] std::vector<Sum> add(const UnitKind& kind, std::vector<Sum> inputs, std::size_t outputs);

    /// A unit whose inputs follow later, by close_loop() on its first output.
    [[nodiscard]] std::vector<Sum> open_loop(const UnitKind& kind, std::size_t outputs);
    void close_loop(const Sum& output, const UnitKind& kind, std::vector<Sum> inputs);

    /// Whether any of a sum comes straight from the host, other than its constant.
    [[nodiscard]] bool reads_host(const Sum& sum) const;

    [[nodiscard]] Circuit take() && { return std::move(circuit_); }

private:
    [[nodiscard]] bool is_line(const Tap& tap) const;
    std::vector<Sum> product(std::vector<Sum> operands, bool pulsed);
    WireId append_unit(const UnitKind& kind, std::vector<Sum> inputs, std::size_t outputs);

    Circuit circuit_;
    std::set<Sum> binary_;
    bool share_units_;
    std::map<std::pair<std::vector<Sum>, UnitKind>, WireId> known_;
};

} // namespace sspmap::nef
