#pragma once

#include <memory>
#include <vector>

#include "nef/lowering/circuit.hpp"
#include "nef/neurons/solver.hpp"

namespace sspmap::nef {

/// A circuit with its solved ensembles. Everything else in it is taken as ideal.
struct RateModel {
    /// How to find a probe's value: a wire's, scaled and as late as the chip would give it.
    struct Probe {
        WireId wire = one_wire;
        double scale = 0;
        int latency_steps = 0;
    };

    Circuit circuit;
    std::vector<std::shared_ptr<const Solution>> solutions; ///< for each unit, or null
    std::vector<Probe> probes;
    int hold_steps = 0;
};

} // namespace sspmap::nef
