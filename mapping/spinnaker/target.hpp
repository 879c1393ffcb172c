#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

/// What a SpiNNaker 1 core offers, and the things that use it up.
namespace sspmap::mapping::spinnaker {

inline constexpr std::int64_t cycles_per_us = 200;
inline constexpr std::int64_t usual_tick_us = 1000;
inline constexpr std::int64_t longest_tick_us = 1'024'000;
inline constexpr std::size_t routing_entries = 1023; ///< the firmware keeps one more

/// A core's memory and its cycles in a tick are both linear in the counts of these.
enum class Part : std::size_t {
    Tick,         ///< one for each core
    Line,         ///< a host line that the core reads
    Slot,         ///< a channel that arrives in packets
    KeyRun,       ///< consecutive keys that fill consecutive slots
    Copy,         ///< an operand gathered, or a step of delay
    Row,          ///< a weighted sum of operands
    Term,         ///< one weight of such a sum
    LearnedRow,   ///< likewise, with weights that change
    LearnedTerm,  ///< one weight of those
    Group,        ///< ensembles of one design and one node
    Weight,       ///< a bias, encoder or decoder that is stored
    Ensemble,     ///< with its first input and output
    Neuron,       ///< with its first encoder and decoder
    ManyInputs,   ///< an ensemble with more than one
    ExtraInput,   ///< of an ensemble
    ExtraEncoder, ///< of a neuron
    ManyOutputs,  ///< an ensemble with more than one
    ExtraOutput,  ///< of an ensemble
    ExtraDecoder, ///< of a neuron
    Probe,        ///< an output that is recorded
    Sent,         ///< a packet
    Received,     ///< a packet
    Search,       ///< a packet that comes to a core with several key runs
    SearchStep,   ///< one halving of the key runs, for one packet
    Count
};

inline constexpr auto part_count = static_cast<std::size_t>(Part::Count);

/// A number for each Part: how many there are, or what each costs.
struct Tally {
    std::array<std::int64_t, part_count> values{};

    [[nodiscard]] constexpr std::int64_t& operator[](Part part) {
        return values[static_cast<std::size_t>(part)];
    }
    [[nodiscard]] constexpr std::int64_t operator[](Part part) const {
        return values[static_cast<std::size_t>(part)];
    }
    [[nodiscard]] std::int64_t dot(const Tally& each) const {
        return std::inner_product(values.begin(), values.end(), each.values.begin(), std::int64_t{0});
    }

    void add_ensembles(std::int64_t ensembles, std::int64_t neurons, std::int64_t inputs,
                       std::int64_t outputs) {
        (*this)[Part::Ensemble] += ensembles;
        (*this)[Part::Neuron] += ensembles * neurons;
        (*this)[Part::ManyInputs] += inputs > 1 ? ensembles : 0;
        (*this)[Part::ManyOutputs] += outputs > 1 ? ensembles : 0;
        (*this)[Part::ExtraInput] += ensembles * (inputs - 1);
        (*this)[Part::ExtraEncoder] += ensembles * (inputs - 1) * neurons;
        (*this)[Part::ExtraOutput] += ensembles * (outputs - 1);
        (*this)[Part::ExtraDecoder] += ensembles * (outputs - 1) * neurons;
    }
};

/// The costs of the kernel that will run the network. In each tick its cores first compute, and then
/// exchange packets.
struct Target {
    std::int64_t core_bytes = 0;
    Tally bytes_each;
    Tally cycles_each;
    Tally cycles_once; ///< to enter the loop over a part, if the core has any

    [[nodiscard]] std::int64_t receive_cycles(const Tally& counts) const {
        return counts[Part::Received] * cycles_each[Part::Received] +
               counts[Part::Search] * cycles_each[Part::Search] +
               counts[Part::SearchStep] * cycles_each[Part::SearchStep];
    }
    [[nodiscard]] std::int64_t exchange_cycles(const Tally& counts) const {
        return receive_cycles(counts) + counts[Part::Sent] * cycles_each[Part::Sent];
    }
    [[nodiscard]] std::int64_t compute_cycles(const Tally& counts) const {
        return cycles(counts) - exchange_cycles(counts);
    }
    [[nodiscard]] std::int64_t cycles(const Tally& counts) const {
        std::int64_t total = counts.dot(cycles_each);
        for (std::size_t part = 0; part < part_count; ++part) {
            total += counts.values[part] > 0 ? cycles_once.values[part] : 0;
        }
        return total;
    }
};

} // namespace sspmap::mapping::spinnaker
