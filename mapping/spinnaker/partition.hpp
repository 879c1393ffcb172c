#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mapping/pack.hpp"
#include "mapping/spinnaker/quantise.hpp"
#include "mapping/spinnaker/target.hpp"

namespace sspmap::mapping::spinnaker {

/// What one core may spend.
struct Allowance {
    std::int64_t bytes = 0;
    std::int64_t compute_cycles = 0;
    std::int64_t exchange_cycles = 0;
};

/// Cuts a network into cores. Which channels need packets is known only afterwards, so what they cost is
/// an estimate here, and the caller recounts the result.
class Partitioner {
public:
    /// The arguments must outlive it.
    Partitioner(const FixedNetwork& network, const Target& target);

    /// Nothing if some neuron takes too many cycles. One that takes too much memory is a UserError.
    [[nodiscard]] std::optional<std::size_t> cores_needed(const Allowance& allowance) const;
    /// Each slice's item is an ensemble. Those that can share a design's weights are side by side.
    [[nodiscard]] Packing partition(const Allowance& allowance) const;

private:
    class Budget;

    void order_by_chain();

    const FixedNetwork& network_;
    const Target& target_;
    std::vector<nef::EnsembleId> sources_; ///< of each channel after the lines
    std::vector<std::uint32_t> groups_;    ///< of each ensemble: a number for its design and node
    std::vector<double> work_;             ///< of each ensemble, in cycles
    std::vector<std::uint32_t> probes_;    ///< how often each channel is recorded
    std::vector<bool> travels_;            ///< whether each channel is likely to leave its core
    std::vector<nef::EnsembleId> order_;
    std::vector<Item> items_; ///< in that order
};

} // namespace sspmap::mapping::spinnaker
