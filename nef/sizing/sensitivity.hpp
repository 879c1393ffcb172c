#pragma once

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

 void add(const Sensitivity& other, double factor);
};

/// Follows one outlet's importance back through the circuit, taking errors as independent. One for each unit.
[[nodiscard]] std::vector<Sensitivity> sensitivities(const Circuit& circuit, const Outlet& outlet);

} // namespace sspmap::nef
