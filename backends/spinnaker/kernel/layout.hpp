#pragma once

#include "mapping/spinnaker/formats.hpp"

/// A core's memory image, as the kernel, the emulator and the loader see it. It starts with a Header, and
/// every address in it is a byte offset from that.
namespace sspmap::backends::spinnaker::kernel {

using mapping::spinnaker::Constants;

inline constexpr uint32_t layout_version = 1;
/// The rest of the 64 KiB of data memory is for the stacks.
inline constexpr uint32_t most_image_bytes = 64 * 1024 - 1024;

template <typename T>
struct Section {
    uint32_t offset;
    uint32_t count;
};

/// Keys from `first_key` up to the next run's add their payloads at 4 * key + `address`, modulo 2^32.
struct KeyRun {
    uint32_t first_key;
    uint32_t address;
};

/// The packets of even and of odd ticks, so that an early one cannot join the tick before.
struct Slot {
    uint32_t by_parity[2];
};

struct Row {
    uint64_t scale;
    uint16_t operands; ///< the first of `terms` words
    uint16_t terms;
    uint16_t state;
    uint16_t teacher; ///< of a learned row
};

/// Ensembles that share their weights: a row of biases, then rows of encoders, then rows of decoders.
struct Group {
    Constants constants;
    uint32_t ensembles;
    uint32_t neurons;
    uint32_t inputs;
    uint32_t outputs;
    uint32_t weights;
    uint32_t owner;
    uint32_t overflows;
};

struct Send {
    uint32_t key;
    uint32_t source;
};

/// The stimulus in SDRAM is a list of these, each followed by one payload for each of the core's lines.
struct Segment {
    uint32_t ticks;
    uint32_t recorded_bytes; ///< by how much the recording moves on at each tick
};

/// The loader writes this before each run.
struct Job {
    uint32_t stimulus;  ///< in SDRAM
    uint32_t recording; ///< in SDRAM, with room for one more tick
    uint32_t ticks;
    uint32_t stored_bytes; ///< of this image, to write back at the end
};

/// The loader reads this after each run.
struct Report {
    uint32_t overruns;
    uint32_t late_packets; ///< or lost
    uint32_t longest_compute_cycles;
    uint32_t overflows;
};

struct Schedule {
    uint32_t tick_us;
    uint32_t first_send_cycles; ///< after the start of the tick
    uint32_t send_interval_cycles;
    uint32_t expected_packets; ///< in each tick
};

struct Progress {
    uint32_t parity; ///< of the latest tick
    uint32_t arrivals[2];
    uint32_t ticks_in_segment;
    uint32_t packets_left;
    uint32_t send_due; ///< as the tick's timer counts
    int32_t drift;     ///< the part of a cycle not yet added to a tick
    uint32_t finished;
};

struct Header {
    uint32_t bytes; ///< of the whole image
    uint32_t version;
    Job job;
    Report report;
    Schedule schedule;
    Progress progress;

    // What changes as the core runs.
    Section<Slot> inbox;
    Section<uint32_t> received; ///< the sum of each slot in the last tick
    Section<uint32_t> stimulus; ///< a Segment and its payloads
    Section<uint32_t> copies;   ///< operands, and then delayed values, oldest first
    Section<uint64_t> states;   ///< of each input's filter
    Section<uint32_t> inputs;
    Section<uint32_t> voltages;
    Section<int8_t> silences; ///< 0 for a neuron that spiked in the last tick, and -1 for the rest
    Section<uint32_t> outputs;
    Section<uint32_t> recorded;
    Section<int8_t> learned_weights;

    // What does not, but for the count of overflows.
    Section<KeyRun> key_runs;
    Section<uint16_t> copy_sources;
    Section<Row> rows;
    Section<int16_t> row_weights;
    Section<Row> learned_rows;
    Section<Group> groups;
    Section<int16_t> weights;
    Section<uint16_t> probe_sources;
    Section<Send> sends; ///< last to first
};

/// Visits the sections in the order of the image.
constexpr void for_each_section(auto& header, auto&& visit) {
    const auto all = [&](auto&... sections) { (visit(sections), ...); };
    all(header.inbox, header.received, header.stimulus, header.copies, header.states, header.inputs,
        header.voltages, header.silences, header.outputs, header.recorded, header.learned_weights,
        header.key_runs, header.copy_sources, header.rows, header.row_weights, header.learned_rows,
        header.groups, header.weights, header.probe_sources, header.sends);
}

inline constexpr uint32_t section_alignment = 8;

/// Sets the offsets and the size from the counts. Returns the size, which may be more than a core holds.
constexpr uint64_t lay_out(Header& header) {
    uint64_t end = sizeof(Header);
    for_each_section(header, [&]<typename T>(Section<T>& section) {
        section.offset = static_cast<uint32_t>(end);
        // Never empty, since DMA cannot move nothing.
        end += (uint64_t{section.count} * sizeof(T) / section_alignment + 1) * section_alignment;
    });
    header.bytes = static_cast<uint32_t>(end);
    header.version = layout_version;
    return end;
}

template <typename T>
inline T* at(Header& core, uint32_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(&core) + offset);
}

template <typename T>
inline T* begin(Header& core, const Section<T>& section) {
    return at<T>(core, section.offset);
}

/// Where a packet's payload is added. The search takes as many steps for any key.
inline uint32_t inbox_address(const KeyRun* run, uint32_t runs, uint32_t key) {
    while (runs > 1) {
        const uint32_t half = runs / 2;
        const auto before = static_cast<uint32_t>(static_cast<int32_t>(key - run[half].first_key) >> 31);
        run += half & ~before;
        runs -= half;
    }
    return run->address + 4 * key;
}

} // namespace sspmap::backends::spinnaker::kernel
