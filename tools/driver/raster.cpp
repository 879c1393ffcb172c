#include "tools/driver/raster.hpp"

#include <algorithm>

#include "frontend/support/random.hpp"

namespace sspmap::driver {

Raster::Raster(const emulator::Chip& chip, const backends::Inventory& inventory)
    : row_of_neuron_(static_cast<std::size_t>(inventory.neurons), -1), ring_(most_steps),
      start_step_(chip.usage().steps + 1), last_step_(start_step_ - 1) {
    std::vector<std::int64_t> unseen = inventory.neurons_by_owner;
    const auto owners = std::ranges::count_if(unseen, [](std::int64_t neurons) { return neurons > 0; });
    const auto share = std::max<std::int64_t>(1, std::int64_t{most_rows} / std::max<std::int64_t>(owners, 1));
    std::vector<std::int64_t> wanted(unseen.size(), share);

    // At random, since a fixed stride could pick the same neuron of every ensemble.
    Random random(0, "raster");
    for (std::uint32_t neuron = 0; neuron < row_of_neuron_.size() && rows_.size() < most_rows; ++neuron) {
        const std::uint32_t owner = chip.owner_of(neuron);
        const auto left = static_cast<std::uint64_t>(unseen.at(owner)--);
        if (static_cast<std::int64_t>(random.below(left)) < wanted[owner]) {
            --wanted[owner];
            rows_.push_back({neuron, owner});
        }
    }
    std::ranges::stable_sort(rows_, {}, &Row::owner);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        row_of_neuron_[rows_[row].neuron] = static_cast<std::int16_t>(row);
    }
}

void Raster::record(std::int64_t step, std::span<const emulator::Spike> spikes) {
    while (last_step_ < step) {
        ring_[static_cast<std::size_t>(++last_step_ % most_steps)].reset();
    }
    auto& column = ring_[static_cast<std::size_t>(step % most_steps)];
    for (const emulator::Spike& spike : spikes) {
        if (const std::int16_t row = row_of_neuron_[spike.neuron]; row >= 0) {
            column.set(static_cast<std::size_t>(row));
        }
    }
}

std::int64_t Raster::first_step() const {
    return std::max(start_step_, last_step_ - most_steps + 1);
}

bool Raster::spiked(std::size_t row, std::int64_t step) const {
    return ring_[static_cast<std::size_t>(step % most_steps)][row];
}

} // namespace sspmap::driver
