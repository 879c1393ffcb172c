#include "nef/sizing/error_model.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace sspmap::nef {
namespace {

/// The errors of many units add up to nearly the same size in every reading. That of a lone unit, or in a
/// lone number, is often twice its root mean square, and its variance is allowed for this many times over.
constexpr double lone_crest = 6;

} // namespace

double variance(const Variances& variances) {
    return variances.decoding + variances.rounding + variances.spike_power;
}

double deviation(const Variances& variances) {
    return std::sqrt(variance(variances));
}

ErrorModel::ErrorModel(const Circuit& circuit, std::span<const Allowance> allowed) {
    SensitivityTracer tracer(circuit);
    std::vector<double> weights(circuit.units.size());
    for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
        for (const auto& [unit, sensitivity] : tracer.trace(circuit.outlets[outlet])) {
            weights[unit] += sensitivity.steady / std::pow(allowed[outlet].usual, 2);
        }
    }

    std::map<std::tuple<UnitKind, frontend::NodeId, long>, std::size_t> known;
    for (std::size_t index = 0; index < circuit.units.size(); ++index) {
        const Unit& unit = circuit.units[index];
        const long octave = std::lround(std::log2(std::max(weights[index], 1e-30)) + 0.25);
        const auto [entry, fresh] =
            known.try_emplace({grading_key(unit.kind), unit.owner, octave}, groups_.size());
        if (fresh) {
            groups_.push_back(
                {&unit, 0, std::vector<Sensitivity>(allowed.size()), std::vector<double>(allowed.size(), 1)});
        }
        groups_[entry->second].units += 1;
        group_of_unit_.push_back(entry->second);
    }
    for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
        add_outlet(circuit, outlet, tracer.trace(circuit.outlets[outlet]));
    }
}

void ErrorModel::add_outlet(const Circuit& circuit, std::size_t outlet, const Traced& traced) {
    // A node's units of one kind share out its error, and the fewer that matter, the more it varies.
    struct Moments {
        double sum = 0;
        double squares = 0;
    };
    std::map<std::pair<frontend::NodeId, std::size_t>, Moments> peers;
    const auto peers_of = [&](const Unit& unit) -> Moments& {
        return peers[{unit.owner, unit.kind.index()}];
    };
    for (const auto& [index, sensitivity] : traced) {
        const Unit& unit = circuit.units[index];
        groups_[group_of_unit_[index]].totals[outlet].add(sensitivity, 1);
        // Each row of a matrix errs on its own.
        const double parts = unit.outputs > 2 ? static_cast<double>(unit.outputs) : 1;
        peers_of(unit).sum += sensitivity.steady;
        peers_of(unit).squares += sensitivity.steady * sensitivity.steady / parts;
    }
    const Outlet& read = circuit.outlets[outlet];
    const double least_share =
        read.readout.kind == ReadoutKind::Numbers ? 1 / static_cast<double>(read.sums.size()) : 0;
    for (Group& group : groups_) {
        if (const auto [sum, squares] = peers_of(*group.example); squares > 0) {
            group.crests[outlet] = std::max(1.0, lone_crest * std::max(squares / (sum * sum), least_share));
        }
    }
}

Variances ErrorModel::error_of(const Group& group, const Grade& grade, const NoiseGains& gains,
                               std::size_t outlet) {
    const Sensitivity& total = group.totals[outlet];
    const double summed =
        std::holds_alternative<unit::Send>(group.example->kind) ? total.carried_noise : total.pulse_noise;
    return {
        (total.steady + total.common) * grade.error.decoding, total.steady * grade.error.rounding,
        ((total.read_noise + total.common) * gains.read[outlet] + summed * gains.pulse + total.bent_noise) *
            grade.error.spike_power};
}

/// Puts a price on variance, lets each group minimise cost plus priced variance, and finds the lowest price
/// at which every outlet is met.
ErrorModel::Choice ErrorModel::choose(Fabric& fabric, const NoiseGains& gains,
                                      std::span<const Allowance> allowed) const {
    std::vector<const Grades*> grades;
    std::vector<std::vector<double>> strains; // [group][grade]: variance as a share of what is allowed
    for (const Group& group : groups_) {
        grades.push_back(&fabric.grades(group.example->kind));
        std::vector<double>& strain = strains.emplace_back();
        for (const Grade& grade : *grades.back()) {
            strain.push_back(0);
            for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
                strain.back() += group.crests[outlet] * variance(error_of(group, grade, gains, outlet)) /
                                 std::pow(allowed[outlet].usual, 2);
            }
        }
    }

    const auto at_price = [&](double log_price) {
        const double price = std::exp2(log_price);
        Choice choice{.errors = std::vector<Variances>(allowed.size()),
                      .peaks = std::vector<double>(allowed.size()),
                      .meets = true};
        for (std::size_t index = 0; index < groups_.size(); ++index) {
            const Group& group = groups_[index];
            const auto total = [&](std::size_t grade) {
                return group.units * (*grades[index])[grade].cost + price * strains[index][grade];
            };
            std::size_t best = 0;
            for (std::size_t grade = 1; grade < grades[index]->size(); ++grade) {
                best = total(grade) < total(best) ? grade : best;
            }
            choice.grades.push_back(best);
            choice.cost += group.units * (*grades[index])[best].cost;
            for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
                const Variances added = error_of(group, (*grades[index])[best], gains, outlet);
                Variances& sum = choice.errors[outlet];
                sum = {sum.decoding + added.decoding, sum.rounding + added.rounding,
                       sum.spike_power + added.spike_power};
                choice.peaks[outlet] += group.crests[outlet] * variance(added);
            }
        }
        for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
            choice.meets &= deviation(choice.errors[outlet]) <= allowed[outlet].usual &&
                            std::sqrt(choice.peaks[outlet]) <= allowed[outlet].peak;
        }
        return choice;
    };

    double cheap = -8;
    double dear = 40;
    Choice choice = at_price(dear);
    while (choice.meets && dear - cheap > 0.02) {
        const double middle = (cheap + dear) / 2;
        Choice trial = at_price(middle);
        (trial.meets ? dear : cheap) = middle;
        if (trial.meets) {
            choice = std::move(trial);
        }
    }
    return choice;
}

std::vector<std::size_t> ErrorModel::unit_grades(const Choice& choice) const {
    std::vector<std::size_t> grades;
    grades.reserve(group_of_unit_.size());
    for (const std::size_t group : group_of_unit_) {
        grades.push_back(choice.grades[group]);
    }
    return grades;
}

frontend::NodeId ErrorModel::largest_node(Fabric& fabric, const NoiseGains& gains, const Choice& choice,
                                          std::size_t outlet) const {
    std::map<frontend::NodeId, double> variances;
    for (std::size_t index = 0; index < groups_.size(); ++index) {
        const Group& group = groups_[index];
        const Grade& grade = fabric.grades(group.example->kind)[choice.grades[index]];
        variances[group.example->owner] += variance(error_of(group, grade, gains, outlet));
    }
    return std::ranges::max_element(variances, {}, [](const auto& entry) { return entry.second; })->first;
}

} // namespace sspmap::nef
