#include "emulator/spinnaker/emulator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>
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
constexpr int longest_batch = 64;

class Emulator final : public Chip {
public:
    Emulator(const Image& image, const Options& options)
        : image_(image), traffic_(trace_traffic(image)), learned_places_(learned_row_places(image)) {
        std::int64_t cycles = 0;
        std::uint32_t neurons = 0;
        for (const Core& core : image_.cores) {
            first_groups_.push_back(group_ends_.size());
            first_records_.push_back(first_records_.back() + core.probes.size());
            cycles += core_cycles(core).total();
            for (const kernel::Group& group : core.memory[&Header::groups]) {
                group_ends_.push_back(neurons += group.ensembles * group.neurons);
                group_owners_.push_back(group.owner);
            }
        }
        activity_.spikes.resize(group_ends_.size());
        activity_.overflows.resize(group_ends_.size());
        find_islands();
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
        for (int done = 0; done < steps;) {
            const Batch batch{std::min(steps - done, sink_ ? 1 : longest_batch),
                              done == 0 ? payloads.data() : nullptr, !trace.empty()};
            recorded_.resize(batch.records ? batch.steps * first_records_.back() : 0);
            for_each(islands_.size(), [&](std::size_t island) { run_island(islands_[island], batch); });
            activity_.steps += batch.steps;
            if (batch.records) {
                activity_.recorded_steps += batch.steps;
                for_each(batch.steps,
                         [&](std::size_t step) { decode(step, &trace[(done + step) * probes]); });
            }
            if (sink_) {
                report_spikes();
            }
            done += batch.steps;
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

    /// Cores that exchange no packet with any others, and so can run many ticks while they are in the cache.
    struct Island {
        std::vector<std::uint32_t> cores;
        std::vector<Wire> wires;
        std::int64_t cycles = 0;
    };
    struct Batch {
        int steps = 0;
        const std::int32_t* payloads = nullptr; ///< if they are new
        bool records = false;
    };

    /// For each core, the first core of its island.
    [[nodiscard]] std::vector<std::uint32_t> island_heads() const {
        std::vector<std::uint32_t> heads(image_.cores.size());
        std::iota(heads.begin(), heads.end(), 0U);
        const auto head_of = [&](std::uint32_t core) {
            while (heads[core] != core) {
                core = heads[core] = heads[heads[core]];
            }
            return core;
        };
        for (const Delivery& delivery : traffic_.deliveries) {
            const auto [earlier, later] =
                std::minmax({head_of(delivery.from_core), head_of(delivery.to_core)});
            heads[later] = earlier;
        }
        for (std::uint32_t& head : heads) {
            head = heads[head];
        }
        return heads;
    }

    void find_islands() {
        std::vector<std::uint32_t> island_of = island_heads();
        for (std::uint32_t core = 0; core < island_of.size(); ++core) {
            island_of[core] = island_of[core] == core ? islands_.size() : island_of[island_of[core]];
            islands_.resize(std::max<std::size_t>(islands_.size(), island_of[core] + 1));
            islands_[island_of[core]].cores.push_back(core);
            islands_[island_of[core]].cycles += core_cycles(image_.cores[core]).total();
        }
        for (const Delivery& delivery : traffic_.deliveries) {
            Memory& to = image_.cores[delivery.to_core].memory;
            const auto runs = to[&Header::key_runs];
            islands_[island_of[delivery.to_core]].wires.push_back(
                {kernel::at<std::uint32_t>(image_.cores[delivery.from_core].memory.header(), delivery.source),
                 kernel::at<kernel::Slot>(to.header(),
                                          inbox_address(runs.data(), runs.size(), delivery.key))});
        }
        for (Island& island : islands_) {
            std::ranges::sort(island.wires, std::less{}, &Wire::to);
        }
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

    template <typename... Partitioner>
    void for_each(std::size_t count, const auto& job, Partitioner... partitioner) {
        if (threads_ && count > 1) {
            threads_->execute([&] { tbb::parallel_for(std::size_t{0}, count, job, partitioner...); });
            return;
        }
        for (std::size_t index = 0; index < count; ++index) {
            job(index);
        }
    }

    void run_island(const Island& island, const Batch& batch) {
        for (int step = 0; step < batch.steps; ++step) {
            const auto run = [&](std::size_t member) {
                const std::uint32_t core = island.cores[member];
                run_core(core, step == 0 ? batch.payloads : nullptr);
                if (batch.records) {
                    std::ranges::copy(image_.cores[core].memory[&Header::recorded],
                                      recorded_.data() + step * first_records_.back() + first_records_[core]);
                }
            };
            if (island.cycles >= least_threaded_cycles) {
                for_each(island.cores.size(), run, tbb::static_partitioner());
            } else {
                std::ranges::for_each(std::views::iota(std::size_t{0}, island.cores.size()), run);
            }
            const std::uint32_t half = (activity_.steps + step + 1) & 1;
            for (const Wire& wire : island.wires) {
                wire.to->by_parity[half] += *wire.from;
            }
        }
    }

    void decode(std::size_t step, float* values) const {
        std::vector<std::uint32_t> sums(image_.probe_units.size());
        const std::uint32_t* recorded = recorded_.data() + step * first_records_.back();
        for (const Core& core : image_.cores) {
            for (const std::uint32_t probe : core.probes) {
                sums[probe] += *recorded++;
            }
        }
        decode_probes(image_.probe_units, sums.data(), values);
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
    std::vector<Island> islands_;
    std::vector<LearnedRowPlace> learned_places_;
    std::vector<std::size_t> first_groups_;     ///< of each core
    std::vector<std::size_t> first_records_{0}; ///< of each core, and then their number
    std::vector<std::uint32_t> group_ends_;     ///< one past each group's last neuron
    std::vector<std::uint32_t> group_owners_;
    std::optional<tbb::task_arena> threads_;

    Activity activity_;
    std::vector<std::uint32_t> recorded_; ///< [step of the batch][core][word]
    std::vector<Spike> spikes_;
    SpikeSink sink_;
};

} // namespace

std::unique_ptr<Chip> make_emulator(const Image& image, const Options& options) {
    return std::make_unique<Emulator>(image, options);
}

} // namespace sspmap::emulator::spinnaker
