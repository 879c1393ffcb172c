#pragma once

#include <vector>

#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// For each word, whether its neurons stay within 24 bits whatever spikes reach them. A current that loses
/// a share of itself at each step never passes its largest input over that share, and nor does a voltage.
[[nodiscard]] std::vector<bool> find_bounded_words(const backends::loihi::Image& image, const Layout& layout);

} // namespace sspmap::emulator::loihi::tuned
