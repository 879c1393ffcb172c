#pragma once

#include <vector>

#include "frontend/graph.hpp"

namespace sspmap::nef {

/// No reading that reaches past its own row looks at more steps.
inline constexpr int longest_stream_window = 64;

/// How a model takes in its data rows.
struct Staging {
    /// Memories that read other memories update after them. 0 without any memory.
    int stages = 0;
    /// The host's pulses reach every memory through products alone, so no memory needs a gate.
    bool pulsed = false;
    bool has_time = false;
    bool read_holds_data = false; ///< an output shows the last data row itself
    /// For each memory, the inputs that it needs. A row that lacks one for every memory skips the stages.
    std::vector<std::vector<frontend::NodeId>> triggers;
};

/// The steps of a run. A data row first lets its time pass. Then, in a pulsed model, it is held and followed
/// by a gap of silence; in any other, each stage waits for a gap and then opens its gates for a hold.
struct Schedule {
    Staging staging;
    int warm_up_steps = 0; ///< once, before the first row
    int hold_steps = 0;
    int gap_steps = 0;
    int settle_steps = 0; ///< before a reading's window
    int window_steps = 1;
    int window_period = 1; ///< at which the memories' spikes repeat
};

} // namespace sspmap::nef
