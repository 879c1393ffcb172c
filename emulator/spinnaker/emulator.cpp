#include "emulator/spinnaker/emulator.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "backends/spinnaker/costs.hpp"
#include "backends/spinnaker/host_io.hpp"
#include "emulator/spinnaker/accounts.hpp"
#include "emulator/spinnaker/tick.hpp"

namespace sspmap::emulator::spinnaker {
namespace {

using namespace backends::spinnaker;
using kernel::Header;

/// With fewer ARM cycles in a tick than this, waking threads costs more than they save.
constexpr std::int64_t least_threaded_cycles = 4'000'000;

class Emulator final : public Chip {
public:
    Emulator(const Image& image, const Options& options)
        : image_(image), traffic_(trace_traffic(image)), learned_places_(learned_row_places(image)),
          probe_sums_(image.probe_units.size()) {
        std::int64_t cycles = 0;
        std::uint32_t neurons = 0;
        for (const Core& core : image_.cores) {
            first_groups_.push_back(group_ends_.size());
            cycles += core_cycles(core).total();
            for (const kernel::Group& group : core.memory[&Header::groups]) {
                group_ends_.push_back(neurons += group.ensembles * group.neurons);
                group_owners_.push_back(group.owner);
            }
        }
        activity_.spikes.resize(group_ends_.size());
        activity_.overflows.resize(group_ends_.size());
        add_wires();
        if (options.threads != 1 && cycles >= least_threaded_cycles) {
            const int most = tbb::this_task_arena::max_concurrency();
            threads_.emplace(options.threads > 0 ? std::min(options.threads, most) : most);
        }
    }

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        const std::vector<std::int32_t> payloads = encode_lines(image_.line_fraction_bits, levels);
        const std::size_t probes = image_.probe_units.size();
        if (!trace.empty() && trace.size() != probes * steps) {
            throw std::invalid_argument("the trace does not match the probes");
        }
        ++activity_.segments;
        for (int step = 0; step < steps; ++step) {
            run_cores(payloads.data());
            ++activity_.steps;
            deliver_packets();
            if (!trace.empty()) {
                record(&trace[step * probes]);
            }
            if (sink_) {
                report_spikes();
            }
        }
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        const auto [rows, pre] = image_.learned.at(connection);
        std::vector<std::int8_t> weights(std::size_t{rows} * pre);
        for (const LearnedRowPlace& place : learned_places_) {
            if (place.name.connection == connection) {
                std::memcpy(&weights[std::size_t{place.name.row} * pre],
                            &image_.cores[place.core].memory.bytes()[place.address], pre);
            }
        }
        return weights;
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        require_shape(image_.learned.at(connection), weights);
        const std::uint32_t pre = image_.learned[connection].pre;
        for (const LearnedRowPlace& place : learned_places_) {
            if (place.name.connection == connection) {
                std::memcpy(&image_.cores[place.core].memory.bytes()[place.address],
                            &weights[std::size_t{place.name.row} * pre], pre);
            }
        }
    }

    void archive(StateArchive& state) override {
        state.field(activity_.steps);
        state.field(activity_.segments);
        state.field(activity_.recorded_steps);
        state.array(activity_.spikes);
        state.array(activity_.overflows);
        for (Core& core : image_.cores) {
            // Only the sections that change, which hold no address.
            Header& header = core.memory.header();
            state.array(core.memory.bytes().first(header.key_runs.offset).subspan(header.inbox.offset));
            header.progress.parity = parity();
        }
    }

    [[nodiscard]] Usage usage() const override { return account(image_, traffic_, activity_); }

    void watch_spikes(SpikeSink sink) override { sink_ = std::move(sink); }

    [[nodiscard]] std::uint32_t owner_of(std::uint32_t neuron) const override {
        return group_owners_.at(std::ranges::upper_bound(group_ends_, neuron) - group_ends_.begin());
    }

private:
    /// A packet's whole way, from a payload to a slot.
    struct Wire {
        const std::uint32_t* from;
        kernel::Slot* to;
    };

    void add_wires() {
        for (const Delivery& delivery : traffic_.deliveries) {
            Memory& to = image_.cores[delivery.to_core].memory;
            const auto runs = to[&Header::key_runs];
            wires_.push_back(
                {kernel::at<std::uint32_t>(image_.cores[delivery.from_core].memory.header(), delivery.source),
                 kernel::at<kernel::Slot>(to.header(),
                                          inbox_address(runs.data(), runs.size(), delivery.key))});
        }
        std::ranges::sort(wires_, std::less{}, &Wire::to);
        traffic_.deliveries = {};
    }

    [[nodiscard]] std::uint32_t parity() const { return activity_.steps & 1; }

    void run_core(std::size_t index, const std::int32_t* payloads) {
        Core& core = image_.cores[index];
        std::size_t group_index = first_groups_[index];
        run_tick(core, payloads, &activity_.spikes[group_index]);
        if (std::exchange(core.memory.header().report.overflows, 0) != 0) {
            for (kernel::Group& group : core.memory[&Header::groups]) {
                activity_.overflows[group_index++] += std::exchange(group.overflows, 0);
            }
        }
    }

    void run_cores(const std::int32_t* payloads) {
        const auto run = [&](std::size_t index) { run_core(index, payloads); };
        if (threads_) {
            threads_->execute([&] {
                tbb::parallel_for(std::size_t{0}, image_.cores.size(), run, tbb::static_partitioner());
            });
            return;
        }
        for (std::size_t index = 0; index < image_.cores.size(); ++index) {
            run(index);
        }
    }

    void deliver_packets() {
        const std::uint32_t half = parity();
        for (const Wire& wire : wires_) {
            wire.to->by_parity[half] += *wire.from;
        }
    }

    void record(float* values) {
        ++activity_.recorded_steps;
        std::ranges::fill(probe_sums_, 0);
        for (const Core& core : image_.cores) {
            const auto recorded = core.memory[&Header::recorded];
            for (std::size_t index = 0; index < recorded.size(); ++index) {
                probe_sums_[core.probes[index]] += recorded[index];
            }
        }
        decode_probes(image_.probe_units, probe_sums_.data(), values);
    }

    void report_spikes() {
        spikes_.clear();
        std::uint32_t neuron = 0;
        for (const Core& core : image_.cores) {
            for (const std::int8_t silent : core.memory[&Header::silences]) {
                if (silent == 0) {
                    spikes_.push_back({.neuron = neuron});
                }
                ++neuron;
            }
        }
        sink_(activity_.steps, spikes_);
    }

    Image image_;
    Traffic traffic_;
    std::vector<Wire> wires_;
    std::vector<LearnedRowPlace> learned_places_;
    std::vector<std::size_t> first_groups_; ///< of each core
    std::vector<std::uint32_t> group_ends_; ///< one past each group's last neuron
    std::vector<std::uint32_t> group_owners_;
    std::optional<tbb::task_arena> threads_;

    Activity activity_;
    std::vector<std::uint32_t> probe_sums_;
    std::vector<Spike> spikes_;
    SpikeSink sink_;
};

} // namespace

std::unique_ptr<Chip> make_emulator(const Image& image, const Options& options) {
    return std::make_unique<Emulator>(image, options);
}

} // namespace sspmap::emulator::spinnaker
