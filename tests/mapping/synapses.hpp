#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "backends/loihi/image.hpp"

namespace sspmap::tests {

/// A neuron as its node and its index there. The host's sources have node -1.
using Cell = std::pair<int, int>;

struct Synapse {
    Cell from;
    Cell to;
    int delay_steps = 0;
    int port = 0;

    auto operator<=>(const Synapse&) const = default;
};

/// The cell behind each source of an image in which every ensemble is its own node.
inline std::vector<Cell> cells_of(const backends::loihi::Image& image) {
    std::vector<Cell> cells;
    for (const int fraction_bits : image.line_fraction_bits) {
        for (int left = fraction_bits == 0 ? 2 : 1; left > 0; --left) {
            cells.emplace_back(-1, cells.size());
        }
    }
    std::vector<int> seen(image.owners.size());
    for (const auto& core : image.cores) {
        for (const auto& neuron : core.neurons) {
            cells.emplace_back(neuron.owner, seen[neuron.owner]++);
        }
    }
    return cells;
}

/// What each spike adds to each neuron, wherever that is not zero.
inline std::map<Synapse, std::int64_t> effective_weights(const backends::loihi::Image& image) {
    const std::vector<Cell> cells = cells_of(image);
    std::map<Synapse, std::int64_t> weights;
    std::size_t first = std::ranges::count(cells, -1, &Cell::first);
    for (const auto& core : image.cores) {
        for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
            for (std::size_t index = core.axon_first_runs[axon]; index < core.axon_first_runs[axon + 1];
                 ++index) {
                const auto& run = core.runs[index];
                for (std::size_t at = 0; at < run.length; ++at) {
                    weights[{cells[core.axon_sources[axon]], cells[first + run.first_neuron + at],
                             run.delay_steps, run.port}] +=
                        image.mantissas[run.first_mantissa + at] * (1 << core.formats[run.format].exponent);
                }
            }
        }
        first += core.neurons.size();
    }
    std::erase_if(weights, [](const auto& entry) { return entry.second == 0; });
    return weights;
}

} // namespace sspmap::tests
