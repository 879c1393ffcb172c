#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/resources.hpp"
#include "emulator/chip.hpp"

namespace sspmap::driver {

/// The latest spikes of a sample of each node's neurons. Its size depends on neither the run nor the chip.
class Raster {
public:
    static constexpr std::size_t most_rows = 256;
    static constexpr std::int64_t most_steps = 800;

    struct Row {
        std::uint32_t neuron = 0;
        std::uint32_t owner = 0;
    };

    Raster(const emulator::Chip& chip, const backends::Inventory& inventory);

    void record(std::int64_t step, std::span<const emulator::Spike> spikes);

    /// By owner, and then by neuron.
    [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
    [[nodiscard]] std::int64_t first_step() const;
    [[nodiscard]] std::int64_t last_step() const { return last_step_; }
    [[nodiscard]] bool spiked(std::size_t row, std::int64_t step) const;

private:
    std::vector<Row> rows_;
    std::vector<std::int16_t> row_of_neuron_; ///< -1 if it is not in the sample
    std::vector<std::bitset<most_rows>> ring_;
    std::int64_t start_step_ = 1;
    std::int64_t last_step_ = 0;
};

} // namespace sspmap::driver
