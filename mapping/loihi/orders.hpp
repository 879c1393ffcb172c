#pragma once

#include <vector>

#include "mapping/loihi/circuit.hpp"

namespace sspmap::mapping::loihi {

using Order = std::vector<nef::EnsembleId>;

/// The distinct orders worth offering to the packer, from the one that saves most traffic to the one that is
/// likeliest to save cores:
/// 1. each chain of ensembles that mostly talk to each other, such as those of one coefficient, together;
/// 2. the same, within classes of equal delay slots, since one long delay takes slots from a whole core;
/// 3. the network's own order within those classes, which shares the most axons and table entries.
[[nodiscard]] std::vector<Order> packing_orders(const Circuit& circuit);

} // namespace sspmap::mapping::loihi
