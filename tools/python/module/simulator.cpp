#include <algorithm>

#include "tools/driver/checkpoints.hpp"
#include "tools/driver/destinations.hpp"
#include "tools/driver/referee.hpp"
#include "tools/python/module/bindings.hpp"

namespace sspmap::python {
namespace {

using namespace py::literals;
using driver::Simulator;
using frontend::Table;

/// A simulator, and what Python has yet to collect from it.
class Session {
public:
    Session(const driver::Program& program, std::string_view level, int threads, bool compare_with_exact)
        : simulator_(program, driver::level_named(level), threads), referee_(simulator_, compare_with_exact),
          stack_(program.graph()) {}

    /// Runs `work` without the GIL. The GIL guards `busy_`, and so keeps any other caller out meanwhile.
    template <typename Work>
    auto use(const Work& work) {
        if (std::exchange(busy_, true)) {
            throw UserError({}, "this simulator is in the middle of another call",
                            "give each thread a simulator of its own; they can share the program");
        }
        const std::unique_ptr<bool, void (*)(bool*)> release_after(&busy_, [](bool* busy) { *busy = false; });
        const py::gil_scoped_release release;
        return work(simulator_);
    }

    /// The same for work that gives readings.
    template <typename Work>
    py::dict read(const Work& work) {
        std::vector<std::string> warnings;
        use([&](Simulator& simulator) {
            for (const driver::Readings& readings : work(simulator)) {
                stack_.add(readings);
            }
            warnings = referee_.take_warnings();
        });
        py::dict arrays = stack_.take();
        warn(warnings);
        return arrays;
    }

    void reset() {
        use([this](Simulator& /*simulator*/) {
            referee_.reset();
            spikes_.clear();
        });
    }

    py::bytes save_state() {
        return {use([this](Simulator& /*simulator*/) { return referee_.save_state(); })};
    }

    void restore_state(std::string_view saved) {
        use([&](Simulator& /*simulator*/) { referee_.restore_state(saved); });
    }

    /// For work that replaces learned weights.
    template <typename Work>
    void rewrite(const Work& work) {
        use([&](Simulator& simulator) {
            work(simulator);
            referee_.stop_comparing();
        });
    }

    void watch_spikes(bool on, const std::optional<std::string>& node) {
        const emulator::SpikeSink keep = [this](std::int64_t step, std::span<const emulator::Spike> spikes) {
            for (const emulator::Spike& spike : spikes) {
                spikes_.insert(spikes_.end(), {step, spike.neuron, spike.payload});
            }
        };
        use([&](Simulator& simulator) {
            simulator.watch_spikes(on ? keep : nullptr, node ? std::optional(id_of(*node)) : std::nullopt);
        });
    }

    py::array take_spikes() {
        auto spikes = use([this](Simulator& /*simulator*/) { return std::exchange(spikes_, {}); });
        const std::size_t count = spikes.size() / 3;
        return to_array(std::move(spikes), {count, 3});
    }

    std::vector<std::uint32_t> neurons_of(const std::string& node) const {
        const frontend::NodeId owner = id_of(node);
        const emulator::Chip* chip = busy_ ? nullptr : simulator_.chip();
        if (chip == nullptr) {
            throw UserError({}, "only an idle emulator can list its neurons", "use the chip level");
        }
        std::vector<std::uint32_t> neurons;
        for (std::uint32_t neuron = 0; neuron < simulator_.program().inventory().neurons; ++neuron) {
            if (chip->owner_of(neuron) == owner) {
                neurons.push_back(neuron);
            }
        }
        return neurons;
    }

    /// The index and shape of each of a node's learned connections.
    std::vector<std::array<std::size_t, 3>> connections_of(const std::string& node) const {
        const frontend::NodeId owner = id_of(node);
        const auto& learned = simulator_.program().manifest().learned;
        std::vector<std::array<std::size_t, 3>> found;
        for (std::size_t index = 0; index < learned.size(); ++index) {
            if (learned[index].node == owner) {
                found.push_back({index, learned[index].rows, learned[index].columns});
            }
        }
        return found;
    }

    void set_matrix(const std::string& node,
                    const py::array_t<double, py::array::c_style | py::array::forcecast>& matrix) {
        const frontend::NodeId id = id_of(node);
        const auto* transform =
            std::get_if<frontend::op::Transform>(&simulator_.program().graph().nodes[id].op);
        const bool fits =
            transform != nullptr && matrix.ndim() == 2 && std::cmp_equal(matrix.shape(0), transform->rows);
        // A matrix of another shape is passed on as none, which is refused with the shape that is needed.
        const std::vector<double> entries(matrix.data(), matrix.data() + (fits ? matrix.size() : 0));
        use([&](Simulator& /*simulator*/) { referee_.set_matrix(id, entries); });
    }

private:
    [[nodiscard]] frontend::NodeId id_of(const std::string& node) const {
        return driver::node_named(simulator_.program().graph(), node);
    }

    Simulator simulator_;
    driver::Referee referee_;
    ReadingStack stack_;
    std::vector<std::int64_t> spikes_; ///< the step, neuron and payload of each
    bool busy_ = false;
};

py::dict describe_usage(Session& session) {
    const emulator::Usage usage = session.use(std::mem_fn(&Simulator::usage));
    return py::dict("steps"_a = usage.steps, "spikes"_a = usage.spikes,
                    "synaptic_events"_a = usage.synaptic_events, "overflows"_a = usage.overflows,
                    "overruns"_a = usage.overruns, "dropped_packets"_a = usage.dropped_packets,
                    "chip_seconds"_a = usage.chip_seconds, "energy_joules"_a = usage.energy_joules,
                    "costs_estimated"_a = usage.estimated);
}

void bind_rows(py::class_<Session>& session) {
    session
        .def("feed",
             [](Session& self, const Table& rows) {
                 return self.read(
                     [&](Simulator& simulator) { return simulator.feed(rows, interruptible()); });
             })
        .def("query",
             [](Session& self, const Table& rows) {
                 return self.read(
                     [&](Simulator& simulator) { return simulator.query(rows, interruptible()); });
             })
        .def("step",
             [](Session& self, const Table& rows, double seconds) {
                 return self.read(
                     [&](Simulator& simulator) { return simulator.step(rows, seconds, interruptible()); });
             })
        .def("read", [](Session& self) { return self.read(std::mem_fn(&Simulator::read)); })
        .def("flush", [](Session& self) { return self.read(std::mem_fn(&Simulator::flush)); });
}

void bind_state(py::class_<Session>& session) {
    using Weights = py::array_t<std::int8_t, py::array::c_style>;
    session.def("reset", &Session::reset)
        .def("save_state", &Session::save_state)
        .def("restore_state", &Session::restore_state)
        .def("connections_of", &Session::connections_of)
        .def("set_matrix", &Session::set_matrix)
        .def("weights",
             [](Session& self, std::size_t connection) {
                 auto weights =
                     self.use([&](Simulator& simulator) { return simulator.learned_weights(connection); });
                 const std::size_t count = weights.size();
                 return to_array(std::move(weights), {count});
             })
        .def("set_weights",
             [](Session& self, std::size_t connection, const Weights& weights) {
                 const std::vector<std::int8_t> values(weights.data(), weights.data() + weights.size());
                 self.rewrite(
                     [&](Simulator& simulator) { simulator.set_learned_weights(connection, values); });
             })
        .def("save_weights",
             [](Session& self, const std::filesystem::path& folder) {
                 self.use([&](Simulator& simulator) {
                     driver::require_safe_destinations(simulator.program(), {}, {.save_weights = folder}, {});
                     FolderWriter writer(folder);
                     driver::save_weights(simulator, writer);
                     writer.commit();
                 });
             })
        .def("load_weights", [](Session& self, const std::filesystem::path& folder) {
            self.rewrite(
                [&](Simulator& simulator) { driver::load_weights(simulator, FolderReader(folder)); });
        });
}

} // namespace

void bind_simulator(py::module_& module) {
    py::class_<Session> session(module, "Simulator");
    session.def(py::init<const driver::Program&, std::string_view, int, bool>())
        .def("usage", &describe_usage)
        .def("watch_spikes", &Session::watch_spikes)
        .def("take_spikes", &Session::take_spikes)
        .def("neurons_of", &Session::neurons_of);
    bind_rows(session);
    bind_state(session);
}

} // namespace sspmap::python
