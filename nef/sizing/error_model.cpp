#include "nef/sizing/error_model.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace sspmap::nef {

double deviation(const Variances& variances) {
    return std::sqrt(variances.decoding + variances.rounding + variances.spike_power);
}

ErrorModel::ErrorModel(const Circuit& circuit, std::span<const double> allowed) {
    SensitivityTracer tracer(circuit);
    std::vector<double> weights(circuit.units.size());
    for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
        for (const auto& [unit, sensitivity] : tracer.trace(circuit.outlets[outlet])) {
            weights[unit] += sensitivity.steady / (allowed[outlet] * allowed[outlet]);
        }
    }

    std::map<std::tuple<UnitKind, frontend::NodeId, long>, std::size_t> known;
    for (std::size_t index = 0; index < circuit.units.size(); ++index) {
        const Unit& unit = circuit.units[index];
        const long octave = std::lround(std::log2(std::max(weights[index], 1e-30)) + 0.25);
        const auto [entry, fresh] =
            known.try_emplace({grading_key(unit.kind), unit.owner, octave}, groups_.size());
        if (fresh) {
            groups_.push_back({&unit, 0, std::vector<Sensitivity>(allowed.size())});
        }
        groups_[entry->second].units += 1;
        group_of_unit_.push_back(entry->second);
    }
    for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
        for (const auto& [unit, sensitivity] : tracer.trace(circuit.outlets[outlet])) {
            groups_[group_of_unit_[unit]].totals[outlet].add(sensitivity, 1);
        }
    }
}

Variances ErrorModel::error_of(const Group& group, const Grade& grade, const NoiseGains& gains,
                               std::size_t outlet) {
    const Sensitivity& total = group.totals[outlet];
    const double summed =
        std::holds_alternative<unit::Send>(group.example->kind) ? total.carried_noise : total.pulse_noise;
    return {total.steady * grade.error.decoding, total.steady * grade.error.rounding,
            (total.read_noise * gains.read[outlet] + summed * gains.pulse + total.bent_noise) *
                grade.error.spike_power};
}

/// Puts a price on variance, lets each group minimise cost plus priced variance, and finds the lowest price
/// at which every outlet is met.
ErrorModel::Choice ErrorModel::choose(Fabric& fabric, const NoiseGains& gains,
                                      std::span<const double> allowed) const {
    std::vector<const Grades*> grades;
    std::vector<std::vector<double>> strains; // [group][grade]: variance as a share of what is allowed
    for (const Group& group : groups_) {
        grades.push_back(&fabric.grades(group.example->kind));
        std::vector<double>& strain = strains.emplace_back();
        for (const Grade& grade : *grades.back()) {
            strain.push_back(0);
            for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
                strain.back() +=
                    std::pow(deviation(error_of(group, grade, gains, outlet)) / allowed[outlet], 2);
            }
        }
    }

    const auto at_price = [&](double log_price) {
        const double price = std::exp2(log_price);
        Choice choice{.errors = std::vector<Variances>(allowed.size()), .meets = true};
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
            }
        }
        for (std::size_t outlet = 0; outlet < allowed.size(); ++outlet) {
            choice.meets &= deviation(choice.errors[outlet]) <= allowed[outlet];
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
        variances[group.example->owner] += std::pow(deviation(error_of(group, grade, gains, outlet)), 2);
    }
    return std::ranges::max_element(variances, {}, [](const auto& entry) { return entry.second; })->first;
}

} // namespace sspmap::nef
