#include <algorithm>
#include <cmath>

#include "nef/fabric/fabric.hpp"
#include "nef/neurons/loihi_arithmetic.hpp"

/// A matrix in weights that the host rewrites: a pair of rails for each column, and a bank for each row.
namespace sspmap::nef {

Grades Fabric::list_grades(const unit::Matrix& matrix) {
    const auto columns = static_cast<double>(matrix.columns);
    Grades grades = bank_grades(1, 4, 1);
    for (Grade& grade : grades) {
        grade.cost = 4 * columns + static_cast<double>(matrix.rows) * grade.cost * (1 + columns / 16);
        grade.error.rounding = columns / 24 * std::pow(matrix.largest / unit::Matrix::full_weight, 2);
        grade.error.spike_power += bank_spike_power(1, 1) / (fill * fill);
    }
    return grades;
}

Fabric::Block Fabric::place(const unit::Matrix& matrix, const Grade& grade) {
    // On Loihi a weight must add a power of two to a bank's charge, so the banks' scale takes up the rest.
    const double step = matrix.largest / unit::Matrix::full_weight;
    const double charge_per_weight = std::exp2(std::floor(std::log2(step * loihi::decay_unit)));
    LearnedConnection learned{.owner = wiring_.owner,
                              .unit = charge_per_weight * grade.levels / loihi::decay_unit};
    const double spikes = fill * learned.unit / step;

    std::vector<Block> columns;
    for (std::size_t column = 0; column < matrix.columns; ++column) {
        columns.push_back(rails());
        for (const Signal& rail : columns.back().outputs) {
            learned.pre.push_back(rail[0].channel);
        }
    }
    std::vector<Signal> rows;
    for (std::size_t row = 0; row < matrix.rows; ++row) {
        rows.push_back(1 / spikes * bank(grade.levels, "matrix row").outputs[0]);
        learned.rows.push_back({static_cast<EnsembleId>(wiring_.network.ensembles.size() - 1)});
    }
    return {rows, [=, this](std::vector<Signal> inputs) {
                Signal all;
                for (std::size_t column = 0; column < columns.size(); ++column) {
                    columns[column].connect({fill * std::move(inputs[column])});
                    all = std::move(all) + columns[column].outputs[0];
                }
                // The filters' lag counts as depth, so that what meets the result is delayed to match.
                const Pace before = wiring_.pace(all);
                for (const Signal& row : rows) {
                    wiring_.pin(row, {before.depth + 1 + static_cast<int>(std::lround(2 * bank_lag_steps())),
                                      before.lag_steps - bank_lag_steps(), before.settle_steps + 18});
                }
                wiring_.network.learned.push_back(learned);
            }};
}

} // namespace sspmap::nef
