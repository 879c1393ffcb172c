#pragma once

#include <bit>

#include "backends/spinnaker/image.hpp"
#include "mapping/spinnaker/target.hpp"

namespace sspmap::backends::spinnaker {

using mapping::spinnaker::Part;
using mapping::spinnaker::Tally;

/// All that a core's cycles depend on, counted from its memory.
[[nodiscard]] inline Tally count_parts(const Memory& memory) {
    const kernel::Header& header = memory.header();
    Tally counts;
    counts[Part::Tick] = 1;
    counts[Part::Slot] = header.inbox.count;
    counts[Part::Copy] = header.copy_sources.count;
    counts[Part::Row] = header.rows.count;
    counts[Part::Term] = header.row_weights.count;
    counts[Part::LearnedRow] = header.learned_rows.count;
    counts[Part::LearnedTerm] = header.learned_weights.count;
    counts[Part::Group] = header.groups.count;
    for (const kernel::Group& group : memory[&kernel::Header::groups]) {
        counts.add_ensembles(group.ensembles, group.neurons, group.inputs, group.outputs);
    }
    counts[Part::Probe] = header.probe_sources.count;
    counts[Part::Sent] = header.sends.count;
    counts[Part::Received] = header.schedule.expected_packets;
    if (header.key_runs.count > 1) {
        counts[Part::Search] = counts[Part::Received];
        counts[Part::SearchStep] = counts[Part::Received] * std::bit_width(header.key_runs.count - 1);
    }
    return counts;
}

} // namespace sspmap::backends::spinnaker
