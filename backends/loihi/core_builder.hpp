#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "backends/loihi/image.hpp"
#include "mapping/loihi/core_fill.hpp"

namespace sspmap::backends::loihi {

/// Turns packed slices into the cores of an image.
class CoreBuilder {
public:
    CoreBuilder(const mapping::loihi::Circuit& circuit, const mapping::Packing& packing);

    /// The image's number for a source of the circuit.
    [[nodiscard]] SourceId id_of(mapping::loihi::Source source) const { return ids_[source]; }
    /// Fills in the image's cores, all but their places, and its mantissas.
    void build(Image& image);

private:
    /// Equal profiles, thresholds and designs lie together, so that long stretches of neurons behave alike.
    [[nodiscard]] std::vector<mapping::Slice> in_core_order(std::vector<mapping::Slice> slices) const;
    void add_neurons(Core& core, const mapping::Slice& slice) const;
    void add_synapses(Core& core, const std::vector<std::uint32_t>& first_neurons,
                      std::vector<std::int8_t>& mantissas);
    [[nodiscard]] std::vector<std::uint32_t> store_mantissas(std::vector<std::int8_t>& mantissas);

    const mapping::loihi::Circuit& circuit_;
    const mapping::Packing& packing_;
    mapping::loihi::CoreFill fill_;
    std::vector<SourceId> ids_;                                  ///< [source of the circuit]
    std::unordered_map<std::size_t, std::uint32_t> stored_runs_; ///< first mantissas, by a hash of the run's
};

} // namespace sspmap::backends::loihi
