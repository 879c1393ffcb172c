#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emulator/loihi/learned_weights.hpp"
#include "emulator/loihi/tuned/history.hpp"

namespace sspmap::emulator::loihi::tuned {

/// The learned synapses into some of the words.
class Learning {
public:
    Learning(std::span<LearnedWeights> blocks, const Layout& layout,
             std::span<const std::uint32_t> rising_words);

    [[nodiscard]] bool empty() const { return pupils_.empty(); }
    /// Adds the spikes of the step at `slot` to the next step's inputs, and updates the weights that they
    /// crossed.
    void step(const History& history, std::uint32_t slot, std::int32_t* inputs);

private:
    struct Pupils {
        LearnedWeights* weights = nullptr;
        std::vector<std::uint32_t> posts;
    };

    const Layout* layout_;
    std::vector<Pupils> pupils_;
    std::vector<std::uint32_t> fired_;
};

} // namespace sspmap::emulator::loihi::tuned
