#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "nef/lowering/circuit.hpp"

namespace sspmap::nef {

/// How much the variance of a unit's error adds to the square of an output's.
struct Sensitivity {
    double steady = 0;        ///< for an error that stays
    double read_noise = 0;    ///< for spike noise that the reading's window averages
    double pulse_noise = 0;   ///< for spike noise that a memory sums over each hold
    double carried_noise = 0; ///< likewise, from a host line, which carries its remainder to the next row

    double bent_noise = 0; ///< for spike noise that a curved function turns into a bias
    double common = 0;     ///< on top of the first two, for an error that other products in a sum share

    void add(const Sensitivity& other, double factor);
};

/// Units, each with its sensitivity.
using Traced = std::vector<std::pair<std::size_t, Sensitivity>>;

/// Follows outlets' importance back through a circuit, taking most errors as independent.
class SensitivityTracer {
public:
    explicit SensitivityTracer(const Circuit& circuit);

    /// Only for the units that the outlet depends on, in their order, so that many outlets stay cheap.
    [[nodiscard]] Traced trace(const Outlet& outlet);

private:
    /// Only to the wires before `end`.
    void add_to_sum(const Sum& sum, const Sensitivity& added, std::size_t end);
    void visit(std::size_t index, bool first_pass);

    const Circuit& circuit_;
    // All zero between calls:
    std::vector<Sensitivity> wires_;
    std::vector<Sensitivity> units_;
    std::vector<std::uint8_t> reached_;
};

} // namespace sspmap::nef
