#pragma once

#include <memory>

#include "backends/loihi/image.hpp"
#include "emulator/chip.hpp"
#include "nef/neurons/loihi_arithmetic.hpp"

namespace sspmap::emulator::loihi {

/// An emulated Loihi. It keeps no reference to the image that it was made from.
class LoihiChip : public Chip {
public:
    /// Current and voltage after the last step. Graded neurons keep neither, and read as zero.
    [[nodiscard]] virtual nef::loihi::LifState state_of(std::uint32_t neuron) const = 0;
};

/// The tuned emulator. The image must be valid, as those from `configure` and `read` are.
[[nodiscard]] std::unique_ptr<LoihiChip> make_emulator(const backends::loihi::Image& image,
                                                       const Options& options = {});

/// A plain scalar emulator, which the tuned one must match in every spike, trace and count.
[[nodiscard]] std::unique_ptr<LoihiChip> make_reference(const backends::loihi::Image& image);

} // namespace sspmap::emulator::loihi
