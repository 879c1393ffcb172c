#pragma once

#include <cstdint>
#include <span>

#include "backends/spinnaker/image.hpp"

namespace sspmap::backends::spinnaker {

/// A job is a list of these. The loader carries them out in order.
enum class Request : std::uint32_t {
    Run,          ///< for some steps, with the lines held
    Record,       ///< the same, and record the probes
    ReadWeights,  ///< of a learned connection
    WriteWeights, ///< likewise
};

/// A running CRC-32 of a configuration and of the requests so far. A recording has it before each answer,
/// so one that was made from anything else is known at the first difference.
class Stamp {
public:
    Stamp() = default;
    explicit Stamp(const Image& image);

    [[nodiscard]] std::uint32_t value() const { return value_; }

    template <typename T>
    Stamp& add(std::span<const T> values) {
        return add_bytes(std::as_bytes(values));
    }

    /// `amount` is the steps or the connection, and `data` the payloads or the weights.
    Stamp& add(Request request, std::size_t amount, std::span<const std::byte> data);

private:
    Stamp& add_bytes(std::span<const std::byte> bytes);

    std::uint32_t value_ = 0;
};

} // namespace sspmap::backends::spinnaker
