#include "backends/spinnaker/costs.hpp"

#include <algorithm>

#include "backends/spinnaker/parts.hpp"

// Build.cmake names another table when it has measured a kernel from another compiler.
#ifndef SSPMAP_KERNEL_CYCLES
#define SSPMAP_KERNEL_CYCLES "backends/spinnaker/kernel/cycles.inc"
#endif

namespace sspmap::backends::spinnaker {
namespace {

using mapping::spinnaker::Target;

Tally bytes_of_parts() {
    constexpr std::int64_t word = sizeof(std::uint32_t);
    constexpr std::int64_t half_word = sizeof(std::uint16_t);
    kernel::Header empty{};
    Tally bytes;
    bytes[Part::Tick] = static_cast<std::int64_t>(kernel::lay_out(empty) + sizeof(kernel::Segment));
    bytes[Part::Line] = word;
    bytes[Part::Slot] = sizeof(kernel::Slot) + word;
    bytes[Part::KeyRun] = sizeof(kernel::KeyRun);
    bytes[Part::Copy] = bytes[Part::Probe] = word + half_word;
    bytes[Part::Row] = bytes[Part::LearnedRow] = sizeof(kernel::Row);
    bytes[Part::Term] = bytes[Part::Weight] = half_word;
    bytes[Part::LearnedTerm] = 1;
    bytes[Part::Group] = sizeof(kernel::Group);
    bytes[Part::ExtraInput] = sizeof(std::uint64_t) + word;
    bytes[Part::ExtraOutput] = word;
    bytes[Part::Ensemble] = bytes[Part::ExtraInput] + bytes[Part::ExtraOutput];
    bytes[Part::Neuron] = word + 1;
    bytes[Part::Sent] = sizeof(kernel::Send);
    return bytes;
}

Target measured_target() {
    Target target{.core_bytes = kernel::most_image_bytes, .bytes_each = bytes_of_parts()};
    const auto cycles = [&](Part part, std::int64_t each, std::int64_t once) {
        target.cycles_each[part] = each;
        target.cycles_once[part] = once;
    };
#include SSPMAP_KERNEL_CYCLES
    return target;
}

} // namespace

const Target& kernel_target() {
    static const Target target = measured_target();
    return target;
}

CoreCycles core_cycles(const Core& core) {
    const Target& target = kernel_target();
    const Tally counts = count_parts(core.memory);
    return {.compute = target.compute_cycles(counts),
            .exchange = target.exchange_cycles(counts),
            .per_packet = target.receive_cycles(counts) / std::max<std::int64_t>(counts[Part::Received], 1)};
}

} // namespace sspmap::backends::spinnaker
