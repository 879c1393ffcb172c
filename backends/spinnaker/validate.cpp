#include "backends/spinnaker/validate.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include <fmt/core.h>

#include "backends/spinnaker/traffic.hpp"
#include "mapping/spinnaker/target.hpp"

namespace sspmap::backends::spinnaker {
namespace {

using kernel::Header;
using namespace mapping::spinnaker;

constexpr std::uint32_t word_bytes = sizeof(std::uint32_t);

template <typename T>
bool within(const kernel::Section<T>& section, std::uint32_t offset, std::uint64_t count = 1) {
    return offset >= section.offset && offset % sizeof(T) == 0 &&
           (offset - section.offset) / sizeof(T) + count <= section.count;
}

class Validator {
public:
    Validator(const Image& image, const std::string& file) : image_(image), file_(file) {}

    void run() const {
        require(image_.tick_us >= usual_tick_us && image_.tick_us <= longest_tick_us,
                "the tick is out of range");
        require(
            std::ranges::all_of(image_.line_fraction_bits, [](int bits) { return bits >= 1 && bits <= 30; }),
            "a line's width is out of range");
        require(std::ranges::all_of(image_.probe_units, [](double unit) { return std::isfinite(unit); }),
                "a probe's scale is not finite");
        std::set<std::pair<ChipAt, int>> places;
        for (const Core& core : image_.cores) {
            require(has_chip(image_.machine, core.chip) &&
                        std::ranges::count(cores_of(image_.machine, core.chip), core.number) == 1 &&
                        places.emplace(core.chip, core.number).second,
                    "a core is used twice, or is not a working core of the machine");
            check_layout(core);
            check_groups(core.memory);
            check_rows(core);
            check_sources(core);
        }
        check_learned_shapes();
        check_routers();
        check_packets();
    }

private:
    void require(bool holds, const char* problem) const { require_sound(holds, file_, problem); }

    void check_layout(const Core& core) const {
        const Header& header = core.memory.header();
        Header expected = header;
        const std::uint64_t bytes = kernel::lay_out(expected);
        require(bytes == core.memory.bytes().size() && bytes <= kernel::most_image_bytes &&
                    std::memcmp(&expected, &header, sizeof header) == 0,
                "a core's sections do not match its size");
        const kernel::Progress start{.arrivals = {header.schedule.expected_packets}};
        require(std::memcmp(&start, &header.progress, sizeof start) == 0 &&
                    header.schedule.tick_us == image_.tick_us,
                "a core does not start in step with the rest");
        require(header.received.count == header.inbox.count &&
                    header.copies.count == header.copy_sources.count &&
                    header.inputs.count == header.states.count &&
                    header.silences.count == header.voltages.count &&
                    header.recorded.count == header.probe_sources.count &&
                    header.recorded.count == core.probes.size() &&
                    header.learned_rows.count == core.learned_rows.size() &&
                    header.stimulus.count == sizeof(kernel::Segment) / word_bytes + core.lines.size(),
                "a core's sections do not match each other");
    }

    void check_groups(const Memory& memory) const {
        const Header& header = memory.header();
        std::uint64_t inputs = 0;
        std::uint64_t neurons = 0;
        std::uint64_t outputs = 0;
        for (const kernel::Group& group : memory[&Header::groups]) {
            for (const std::uint32_t count : {group.ensembles, group.neurons, group.inputs, group.outputs}) {
                require(count >= 1 && count < kernel::most_image_bytes, "a group's size is out of range");
            }
            const std::uint64_t weights = std::uint64_t{group.neurons} * (1 + group.inputs + group.outputs);
            const std::int32_t leak = group.constants.voltage_leak;
            require(within(header.weights, group.weights, weights) && group.owner < image_.owners.size() &&
                        leak == static_cast<std::int16_t>(leak),
                    "a group's weights, leak or node are out of range");
            inputs += std::uint64_t{group.ensembles} * group.inputs;
            neurons += std::uint64_t{group.ensembles} * group.neurons;
            outputs += std::uint64_t{group.ensembles} * group.outputs;
        }
        require(neurons > 0 && inputs == header.states.count && neurons == header.voltages.count &&
                    outputs == header.outputs.count,
                "a core's groups do not match its state");
    }

    [[nodiscard]] std::uint64_t checked_terms(const Header& header, std::span<const kernel::Row> rows) const {
        std::uint64_t terms = 0;
        for (const kernel::Row& row : rows) {
            require(row.terms >= 1 && within(header.copies, row.operands, row.terms) &&
                        within(header.states, row.state),
                    "a row reads or writes outside its sections");
            terms += row.terms;
        }
        return terms;
    }

    void check_rows(const Core& core) const {
        const Header& header = core.memory.header();
        const auto learned = core.memory[&Header::learned_rows];
        require(checked_terms(header, core.memory[&Header::rows]) == header.row_weights.count &&
                    checked_terms(header, learned) == header.learned_weights.count,
                "a core's rows do not match their weights");
        for (std::size_t index = 0; index < learned.size(); ++index) {
            const auto [connection, row] = core.learned_rows[index];
            require(within(header.copies, learned[index].teacher, 0) && connection < image_.learned.size() &&
                        row < image_.learned[connection].rows &&
                        learned[index].terms == image_.learned[connection].pre,
                    "a learned row does not match its connection");
        }
    }

    void check_sources(const Core& core) const {
        const Header& header = core.memory.header();
        for (const std::uint32_t source : core.memory[&Header::copy_sources]) {
            const bool is_line =
                source >= header.stimulus.offset + sizeof(kernel::Segment) && within(header.stimulus, source);
            require(is_line || within(header.received, source) || within(header.copies, source) ||
                        within(header.outputs, source),
                    "an operand is copied from outside the values");
        }
        for (const std::uint32_t source : core.memory[&Header::probe_sources]) {
            require(within(header.outputs, source), "a probe records something that is not an output");
        }
        for (const kernel::Send& send : core.memory[&Header::sends]) {
            require(within(header.outputs, send.source) && send.key % 2 == 0 && send.key >> 31 == 0,
                    "a packet's key or payload is out of range");
        }
        const auto all_below = [](const auto& indices, std::size_t end) {
            return std::ranges::all_of(indices, [&](std::uint32_t index) { return index < end; });
        };
        require(all_below(core.lines, image_.line_fraction_bits.size()) &&
                    all_below(core.probes, image_.probe_units.size()),
                "a core names a line or a probe that does not exist");
    }

    void check_learned_shapes() const {
        std::uint64_t unplaced = 0;
        for (const LearnedShape& shape : image_.learned) {
            unplaced += std::uint64_t{shape.rows} * shape.pre;
        }
        for (const Core& core : image_.cores) {
            unplaced -= std::min<std::uint64_t>(unplaced, core.memory.header().learned_weights.count);
        }
        require(unplaced == 0, "a learned connection is larger than the cores that hold it");
    }

    void check_routers() const {
        for (const Router& router : image_.routers) {
            require(has_chip(image_.machine, router.chip) && router.table.size() <= routing_entries,
                    "a routing table is too long, or is for a chip that the machine lacks");
            for (const RouteEntry& entry : router.table) {
                require((entry.mask & 1U) == 0, "a route depends on the parity of the tick");
            }
            for (const Branch& branch : router.branches) {
                const std::optional<std::uint32_t> route = look_up(router.table, branch.entry.key);
                require(route ? *route == branch.entry.route : branch.straight,
                        "a compressed routing table differs from its trees");
            }
        }
    }

    void check_packets() const {
        const Traffic traffic = trace_traffic(image_);
        std::vector<std::uint32_t> arrivals(image_.cores.size());
        for (const Delivery& delivery : traffic.deliveries) {
            const Memory& memory = image_.cores[delivery.to_core].memory;
            const auto runs = memory[&Header::key_runs];
            for (const std::uint32_t parity : {0, 1}) {
                require(!runs.empty() &&
                            within(memory.header().inbox,
                                   kernel::inbox_address(runs.data(), runs.size(), delivery.key + parity) -
                                       word_bytes * parity),
                        "a packet reaches a core that has no slot for it");
            }
            ++arrivals[delivery.to_core];
        }
        // Packets that congestion drops are inventory()'s to report.
        if (traffic.longest_wait_cycles <= Fabric::timeout_cycles) {
            const auto expected = [](const Core& core) {
                return core.memory.header().schedule.expected_packets;
            };
            require(traffic.dropped == 0 && std::ranges::equal(arrivals, image_.cores, {}, {}, expected),
                    "the routing tables do not bring every core the packets that it expects");
        }
    }

    const Image& image_;
    const std::string& file_;
};

} // namespace

void require_sound(bool holds, const std::string& file, const char* problem) {
    if (!holds) {
        throw UserError({file}, fmt::format("this SpiNNaker configuration is damaged: {}", problem),
                        "compile the model again");
    }
}

void validate(const Image& image, const std::string& file) {
    Validator(image, file).run();
}

} // namespace sspmap::backends::spinnaker
