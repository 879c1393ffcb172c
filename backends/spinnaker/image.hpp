#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/spinnaker/kernel/layout.hpp"
#include "mapping/spinnaker/machine.hpp"
#include "mapping/spinnaker/tables.hpp"

/// Exactly what the files of a SpiNNaker configuration hold.
namespace sspmap::backends::spinnaker {

using mapping::spinnaker::ChipAt;
using mapping::spinnaker::Machine;
using mapping::spinnaker::read_machine;
using mapping::spinnaker::Router;

/// A core's data memory, laid out as kernel/layout.hpp says.
class Memory {
public:
    Memory() = default;
    /// All zeros, with the sections that `counts` asks for.
    explicit Memory(kernel::Header counts) : bytes_(kernel::lay_out(counts)) { header() = counts; }
    /// At least a header's worth.
    explicit Memory(std::span<const std::uint8_t> bytes) : bytes_(bytes.begin(), bytes.end()) {}

    [[nodiscard]] std::span<std::uint8_t> bytes() { return bytes_; }
    [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
    [[nodiscard]] kernel::Header& header() { return *reinterpret_cast<kernel::Header*>(bytes_.data()); }
    [[nodiscard]] const kernel::Header& header() const {
        return *reinterpret_cast<const kernel::Header*>(bytes_.data());
    }

    template <typename T>
    [[nodiscard]] std::span<T> operator[](kernel::Section<T> kernel::Header::* section) {
        return {kernel::begin(header(), header().*section), (header().*section).count};
    }
    template <typename T>
    [[nodiscard]] std::span<const T> operator[](kernel::Section<T> kernel::Header::* section) const {
        return const_cast<Memory&>(*this)[section];
    }

private:
    std::vector<std::uint8_t> bytes_;
};

struct LearnedRowName {
    std::uint32_t connection = 0;
    std::uint32_t row = 0;
};

struct Core {
    ChipAt chip;
    int number = 0; ///< virtual
    Memory memory;
    std::vector<std::uint32_t> lines;         ///< that its stimulus carries, in order
    std::vector<std::uint32_t> probes;        ///< that each word of its recording adds to
    std::vector<LearnedRowName> learned_rows; ///< each slice of an ensemble has its own equal copy
};

struct LearnedShape {
    std::uint32_t rows = 0;
    std::uint32_t pre = 0;

    [[nodiscard]] std::size_t weights() const { return std::size_t{rows} * pre; }
};

struct Image {
    Machine machine;
    std::uint32_t tick_us = 0;
    std::vector<std::string> owners; ///< the model's nodes
    std::vector<std::int32_t> line_fraction_bits;
    std::vector<double> probe_units; ///< what a recorded 1 is worth
    std::vector<LearnedShape> learned;
    std::vector<Core> cores;
    std::vector<Router> routers;
};

} // namespace sspmap::backends::spinnaker
