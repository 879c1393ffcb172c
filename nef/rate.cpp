#include "nef/rate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "nef/build.hpp"

namespace sspmap::nef {
namespace {

constexpr double full_weight = unit::Recall::full_weight;

class RateDevice final : public Device {
public:
    explicit RateDevice(std::shared_ptr<const RateModel> model)
        : model_(std::move(model)), wires_(model_->circuit.unit_of_wire.size()) {
        std::size_t inputs = 0;
        for (const Unit& unit : model_->circuit.units) {
            inputs += unit.inputs.size();
            if (const auto* recall = std::get_if<unit::Recall>(&unit.kind)) {
                learned_.emplace_back(recall->rows * (unit.inputs.size() - 1 - recall->rows));
            } else if (const auto* matrix = std::get_if<unit::Matrix>(&unit.kind)) {
                learned_.emplace_back(2 * matrix->rows * matrix->columns);
            }
        }
        held_inputs_.resize(inputs, NAN);
        states_.resize(model_->circuit.units.size());
        for (const RateModel::Probe& probe : model_->probes) {
            history_steps_ = std::max(history_steps_, static_cast<std::size_t>(probe.latency_steps) + 1);
        }
        history_.resize(history_steps_ * model_->probes.size());
    }

    void advance(std::span<const double> levels, int steps, std::span<float> trace) override {
        const std::size_t probes = model_->probes.size();
        for (std::size_t step = 0; step < static_cast<std::size_t>(steps); ++step, ++now_) {
            step_units(levels);
            for (std::size_t index = 0; index < probes; ++index) {
                const RateModel::Probe& probe = model_->probes[index];
                history_[(now_ + probe.latency_steps) % history_steps_ * probes + index] =
                    static_cast<float>(probe.scale * wires_[probe.wire]);
            }
            if (!trace.empty()) {
                std::copy_n(history_.begin() + now_ % history_steps_ * probes, probes,
                            trace.begin() + step * probes);
            }
        }
    }

    [[nodiscard]] std::vector<std::int8_t> learned_weights(std::size_t connection) const override {
        std::vector<std::int8_t> weights;
        for (const double weight : learned_[connection]) {
            weights.push_back(
                static_cast<std::int8_t>(std::clamp(std::round(weight * full_weight), -127.0, 127.0)));
        }
        return weights;
    }

    void set_learned_weights(std::size_t connection, std::span<const std::int8_t> weights) override {
        StateArchive::require(weights.size() == learned_[connection].size());
        std::ranges::transform(weights, learned_[connection].begin(),
                               [](std::int8_t weight) { return weight / full_weight; });
    }

    void archive(StateArchive& state) override {
        state.field(now_);
        state.array(wires_);
        state.array(held_inputs_);
        state.array(states_);
        state.array(history_);
        for (std::vector<double>& weights : learned_) {
            state.array(weights);
        }
    }

private:
    /// One unit's share of the device, during a step.
    struct Slot {
        std::span<const double> in;
        std::span<double> held; ///< its inputs when it last responded
        std::span<double> out;
        double& state;
        const Solution* solution;
    };

    void step_units(std::span<const double> levels) {
        next_level_ = levels.begin();
        next_learned_ = 0;
        std::size_t first_input = 0;
        for (std::size_t index = 0; index < model_->circuit.units.size(); ++index) {
            const Unit& unit = model_->circuit.units[index];
            inputs_.assign(unit.inputs.size(), 0);
            for (std::size_t input = 0; input < inputs_.size(); ++input) {
                for (const Tap& tap : unit.inputs[input]) {
                    inputs_[input] += tap.weight * wires_[tap.wire];
                }
            }
            const Slot slot{inputs_, std::span(held_inputs_).subspan(first_input, inputs_.size()),
                            std::span(wires_).subspan(unit.first_output, unit.outputs), states_[index],
                            model_->solutions[index].get()};
            std::visit([&](const auto& kind) { step(kind, slot); }, unit.kind);
            first_input += inputs_.size();
        }
    }

    static void respond(const Slot& slot, std::span<const double> in) {
        if (!std::ranges::equal(in, slot.held)) {
            std::ranges::copy(in, slot.held.begin());
            slot.solution->respond(in, slot.out);
        }
    }

    void step(const unit::Send& /*send*/, const Slot& slot) { slot.out[0] = *next_level_++; }
    static void step(const unit::Relay& /*relay*/, const Slot& slot) { slot.out[0] = slot.in[0]; }
    static void step(const unit::Gate& /*gate*/, const Slot& slot) { slot.out[0] = slot.in[0] * slot.in[1]; }

    static void step(const unit::Product& product, const Slot& slot) {
        if (slot.solution != nullptr) {
            respond(slot, slot.in);
        } else if (product.complex) {
            slot.out[0] = slot.in[0] * slot.in[2] - slot.in[1] * slot.in[3];
            slot.out[1] = slot.in[0] * slot.in[3] + slot.in[1] * slot.in[2];
        } else {
            slot.out[0] = slot.in[0] * slot.in[1];
        }
    }

    static void step(const unit::Population& population, const Slot& slot) {
        if (population.shape->target) {
            respond(slot, slot.in);
            return;
        }
        // Bare neurons can sit in loops of high gain, which need their filter.
        slot.state += (slot.in[0] - slot.state) / population.shape->style.filter_steps;
        respond(slot, std::span(&slot.state, 1));
    }

    void step(const unit::Memory& memory, const Slot& slot) const {
        slot.out[0] += slot.in[0] / (memory.capacity * model_->hold_steps);
    }

    void step(const unit::Flow& flow, const Slot& slot) const {
        const double change = slot.in[0] * slot.in[1] * flow.speed / (flow.per_row ? model_->hold_steps : 1);
        slot.state += change + flow.start * slot.in[2] / start_steps;
        slot.out[0] = slot.state + change / 2; // which makes the loop's integration second order
    }

    void step(const unit::Recall& recall, const Slot& slot) {
        std::vector<double>& weights = learned_[next_learned_++];
        const std::span<const double> cells = slot.in.subspan(1 + recall.rows);
        const double rate = std::max(slot.in[0], 0.0) * recall.exposure / model_->hold_steps;
        for (std::size_t row = 0; row < recall.rows; ++row) {
            const double error = slot.in[1 + row] - std::exchange(slot.out[row], 0);
            for (std::size_t cell = 0; cell < cells.size(); ++cell) {
                double& weight = weights[row * cells.size() + cell];
                weight += rate * cells[cell] * error;
                slot.out[row] += weight * cells[cell];
            }
        }
    }

    void step(const unit::Matrix& matrix, const Slot& slot) {
        auto weight = learned_[next_learned_++].cbegin();
        for (double& row : slot.out) {
            row = 0;
            for (const double input : slot.in) {
                row += std::abs(input) * weight[input < 0 ? 1 : 0];
                weight += 2;
            }
            row *= matrix.largest * full_weight / unit::Matrix::full_weight;
        }
    }

    std::shared_ptr<const RateModel> model_;
    std::size_t now_ = 0;
    std::vector<double> wires_;
    std::vector<double> held_inputs_;
    std::vector<double> states_;
    std::vector<std::vector<double>> learned_;
    std::size_t history_steps_ = 1;
    std::vector<float> history_;

    std::vector<double> inputs_;
    std::span<const double>::iterator next_level_;
    std::size_t next_learned_ = 0;
};

} // namespace

std::unique_ptr<Device> make_rate_device(const Build& build) {
    return std::make_unique<RateDevice>(build.rate_model);
}

} // namespace sspmap::nef
