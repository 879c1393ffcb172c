#include "backends/lava/plan.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "backends/lava/banks.hpp"
#include "backends/lava/matrix.hpp"

namespace sspmap::backends::lava {
namespace {

/// Lava holds twice our weight, and a teacher's spike sets y1 or y2 to 64. The first two terms add 1 for up
/// and -1 for down. The others add as much again, or take it back at a limit. Lava's shift of a wide product
/// removes their factor of 64 * 64.
constexpr const char* learning_rule =
    "2^-6*x0*y1 - 2^-6*x0*y2 + x0*y1*(y2-64)*sgn(w-253) + x0*y2*(y1-64)*sgn(w+253)";
constexpr std::int64_t teacher_weight = 64;

class Wiring {
public:
    Wiring(const Circuit& circuit, const Banks& banks, Plan& plan)
        : circuit_(circuit), banks_(banks), plan_(plan) {}

    void add_merged_synapses() {
        std::map<std::pair<std::size_t, std::size_t>, Matrix> matrices;
        for (const Synapse& synapse : circuit_.synapses) {
            if (synapse.delay_steps == 0) {
                matrices[{seat(synapse.pre).bank, inlet_of(synapse)}].entries.push_back(
                    {seat(synapse.post).index, seat(synapse.pre).index, synapse.weight()});
            }
        }
        for (auto& [ends, matrix] : matrices) {
            const Inlet& inlet = banks_.inlets[ends.second];
            matrix.rows = width(inlet.bank);
            add_planes(std::move(matrix), ends.first, {inlet.port});
        }
    }

    /// Each delayed input of a neuron has a slot for each step of its longest delay. A synapse adds to the
    /// slot of its delay, every step moves the slots down by one, and the lowest feeds the neuron.
    void add_shift_register() {
        std::map<std::pair<std::size_t, SourceId>, std::int32_t> slots; // by inlet and neuron
        for (const Synapse& synapse : circuit_.synapses) {
            if (synapse.delay_steps > 0) {
                std::int32_t& longest = slots[{inlet_of(synapse), synapse.post}];
                longest = std::max<std::int32_t>(longest, synapse.delay_steps);
            }
        }
        Matrix shift;
        std::map<std::size_t, Matrix> exits;
        for (auto& [input, slot] : slots) {
            const std::int32_t length = std::exchange(slot, static_cast<std::int32_t>(shift.rows));
            exits[input.first].entries.push_back({seat(input.second).index, slot, 1});
            for (std::int32_t lower = slot; lower + 1 < slot + length; ++lower) {
                shift.entries.push_back({lower, lower + 1, 1});
            }
            shift.columns = shift.rows += length;
        }
        const std::vector<Port> readers = add_register_readers(shift, exits);
        std::map<std::size_t, Matrix> entries;
        for (const Synapse& synapse : circuit_.synapses) {
            if (synapse.delay_steps > 0) {
                const std::int32_t slot =
                    slots.at({inlet_of(synapse), synapse.post}) + synapse.delay_steps - 1;
                entries[seat(synapse.pre).bank].entries.push_back(
                    {slot, seat(synapse.pre).index, synapse.weight()});
            }
        }
        for (auto& [bank, matrix] : entries) {
            matrix.rows = shift.rows;
            add_planes(std::move(matrix), bank, readers);
        }
    }

    /// A Lava connection has one exponent, and one synapse for each pair of neurons.
    void add_native_synapses() {
        std::vector<Synapse> synapses = circuit_.synapses;
        const auto place = [](const Synapse& synapse) {
            return std::tuple(synapse.post, synapse.pre, synapse.port, synapse.exponent,
                              synapse.delay_steps > 0);
        };
        std::ranges::stable_sort(synapses, {}, place);
        std::map<std::tuple<std::size_t, std::size_t, int, bool, int>, std::pair<Matrix, Array>> connections;
        int repeat = 0;
        for (std::size_t at = 0; at < synapses.size(); ++at) {
            const Synapse& synapse = synapses[at];
            repeat = at > 0 && place(synapses[at - 1]) == place(synapse) ? repeat + 1 : 0;
            auto& [matrix, delays] = connections[{seat(synapse.pre).bank, inlet_of(synapse), synapse.exponent,
                                                  synapse.delay_steps > 0, repeat}];
            matrix.entries.push_back({seat(synapse.post).index, seat(synapse.pre).index, synapse.mantissa});
            delays.push_back(synapse.delay_steps);
        }
        for (auto& [key, connection] : connections) {
            const auto& [bank, inlet, exponent, delayed, layer] = key;
            auto& [matrix, delays] = connection;
            matrix.rows = width(banks_.inlets[inlet].bank);
            matrix.columns = width(bank);
            Process process = make_sparse(matrix, exponent, true, banks_.banks[bank].graded);
            if (delayed) {
                process.type = "DelaySparse";
                process.arguments["delays"] = std::move(delays);
            }
            connect(std::move(process), bank, {banks_.inlets[inlet].port});
        }
    }

    void add_learning(const std::vector<loihi::LearnedBlock>& learned) {
        for (std::size_t bank = 0; bank < banks_.banks.size(); ++bank) {
            for (const auto& [role, posts] : banks_.banks[bank].roles) {
                if (role.post) {
                    const loihi::LearnedBlock& block = learned[role.block];
                    const std::vector<std::size_t> learners = add_learners(block, role.block, bank, posts);
                    add_teachers(block, posts, &loihi::LearnedBlock::Post::up, learners, "s_in_y1");
                    add_teachers(block, posts, &loihi::LearnedBlock::Post::down, learners, "s_in_y2");
                }
            }
        }
    }

    /// Ties each loose part to the first neurons by a connection with no synapses.
    void join_parts() {
        std::vector<std::size_t> parents(plan_.processes.size());
        std::iota(parents.begin(), parents.end(), 0);
        const auto root = [&](std::size_t process) {
            while (parents[process] != process) {
                process = parents[process] = parents[parents[process]];
            }
            return process;
        };
        for (const Link& link : plan_.links) {
            parents[root(link.from.process)] = root(link.to.process);
        }
        const Inlet& anchor = banks_.inlets.front();
        for (std::size_t bank = 0; bank < banks_.banks.size(); ++bank) {
            bool loose = false;
            for (const Port& output : banks_.banks[bank].outputs) {
                loose = loose || root(output.process) != root(anchor.port.process);
                parents[root(output.process)] = root(anchor.port.process);
            }
            if (loose) {
                connect(make_sparse({width(anchor.bank), width(bank)}, 0, false, banks_.banks[bank].graded),
                        bank, {anchor.port});
            }
        }
    }

private:
    [[nodiscard]] const Banks::Seat& seat(SourceId source) const { return banks_.seats[source]; }
    [[nodiscard]] std::size_t width(std::size_t bank) const { return banks_.banks[bank].members.size(); }
    [[nodiscard]] std::size_t inlet_of(const Synapse& synapse) const {
        return seat(synapse.post).first_inlet + synapse.port;
    }

    std::size_t connect(Process connection, std::size_t from_bank, const std::vector<Port>& to) {
        const std::size_t process = plan_.add(std::move(connection));
        plan_.link(banks_.banks[from_bank].outputs, {{process, "s_in"}});
        plan_.link({{process, "a_out"}}, to);
        return process;
    }

    void add_planes(Matrix matrix, std::size_t from_bank, const std::vector<Port>& to) {
        matrix.columns = width(from_bank);
        for (Process& plane : split_into_bytes(std::move(matrix), banks_.banks[from_bank].graded)) {
            connect(std::move(plane), from_bank, to);
        }
    }

    std::vector<Port> add_register_readers(const Matrix& shift, std::map<std::size_t, Matrix>& exits) {
        std::vector<Port> readers;
        for (auto& [inlet, matrix] : exits) {
            matrix.rows = width(banks_.inlets[inlet].bank);
            matrix.columns = shift.columns;
            const std::size_t process = plan_.add(make_sparse(matrix, 0, false, true));
            plan_.link({{process, "a_out"}}, {banks_.inlets[inlet].port});
            readers.push_back({process, "s_in"});
        }
        if (!shift.entries.empty()) {
            const std::size_t process = plan_.add(make_sparse(shift, 0, false, true));
            readers.push_back({process, "s_in"});
            plan_.link({{process, "a_out"}}, readers);
        }
        return readers;
    }

    /// One for each bank of the block's pre neurons.
    std::vector<std::size_t> add_learners(const loihi::LearnedBlock& block, std::size_t index,
                                          std::size_t post_bank, const Array& posts) {
        const Port& inlet = banks_.inlets[seat(banks_.banks[post_bank].members.front()).first_inlet].port;
        std::vector<std::size_t> learners;
        for (std::size_t bank = 0; bank < banks_.banks.size(); ++bank) {
            for (const auto& [role, pres] : banks_.banks[bank].roles) {
                if (!role.post && role.block == index) {
                    learners.push_back(connect({"LearningDense",
                                                {{"block", static_cast<std::int64_t>(index)},
                                                 {"post", posts},
                                                 {"pre", pres},
                                                 {"dw", learning_rule},
                                                 {"sign_mode", "MIXED"},
                                                 {"weight_exp", block.exponent - 1},
                                                 {"num_message_bits", 0}}},
                                               bank, {inlet}));
                }
            }
        }
        return learners;
    }

    void add_teachers(const loihi::LearnedBlock& block, const Array& posts,
                      SourceId loihi::LearnedBlock::Post::* side, const std::vector<std::size_t>& learners,
                      const char* trace) {
        std::map<std::size_t, Matrix> matrices;
        for (std::int32_t row = 0; row < std::ssize(posts); ++row) {
            if (const SourceId teacher = block.post[posts[row]].*side; teacher != loihi::no_source) {
                matrices[seat(teacher).bank].entries.push_back({row, seat(teacher).index, teacher_weight});
            }
        }
        std::vector<Port> traces;
        traces.reserve(learners.size());
        for (const std::size_t learner : learners) {
            traces.push_back({learner, trace});
        }
        for (auto& [bank, matrix] : matrices) {
            matrix.rows = posts.size();
            matrix.columns = width(bank);
            connect(make_sparse(matrix, 0, false, false), bank, traces);
        }
    }

    const Circuit& circuit_;
    const Banks& banks_;
    Plan& plan_;
};

} // namespace

Plan make_plan(const Circuit& circuit, const std::vector<loihi::LearnedBlock>& learned, Layout layout) {
    Plan plan;
    const Banks banks = add_banks(circuit, learned, layout, plan);
    Wiring wiring(circuit, banks, plan);
    if (layout == Layout::Compact) {
        wiring.add_merged_synapses();
        wiring.add_shift_register();
    } else {
        wiring.add_native_synapses();
    }
    wiring.add_learning(learned);
    wiring.join_parts();
    return plan;
}

} // namespace sspmap::backends::lava
