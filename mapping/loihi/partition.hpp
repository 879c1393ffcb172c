#pragma once

#include "mapping/loihi/circuit.hpp"
#include "mapping/pack.hpp"

namespace sspmap::mapping::loihi {

/// Splits and packs the ensembles under every limit of the circuit's target. Each slice's item is an
/// ensemble. Throws UserError at a node if one of its neurons fits no core, or if the largest system has too
/// few cores.
[[nodiscard]] Packing partition(const Circuit& circuit);

} // namespace sspmap::mapping::loihi
