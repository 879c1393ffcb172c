#pragma once

#include <span>
#include <vector>

#include "nef/fabric/fabric.hpp"
#include "nef/sizing/sensitivity.hpp"

namespace sspmap::nef {

/// How much spike noise a schedule leaves: over each hold, and in each outlet's window.
struct NoiseGains {
    double pulse = 0;
    std::vector<double> read;
};

/// Predicts each output's error from the grades of the units. Units of one kind that matter about equally
/// form a group with one grade, so that the search costs the same for any size of model.
class ErrorModel {
public:
    /// `allowed` holds each outlet's error, which says how the outlets compare.
    ErrorModel(const Circuit& circuit, std::span<const double> allowed);

    struct Choice {
        std::vector<std::size_t> grades; ///< for each group
        double cost = 0;                 ///< for a step
        std::vector<Variances> errors;   ///< for each outlet, with spike noise as a variance too
        bool meets = false;
    };

    /// The cheapest grades that keep every outlet within `allowed`, or else the most accurate.
    [[nodiscard]] Choice choose(Fabric& fabric, const NoiseGains& gains,
                                std::span<const double> allowed) const;

    [[nodiscard]] std::vector<std::size_t> unit_grades(const Choice& choice) const;
    /// The node whose units add most to an outlet's error.
    [[nodiscard]] frontend::NodeId largest_node(Fabric& fabric, const NoiseGains& gains, const Choice& choice,
                                                std::size_t outlet) const;

private:
    struct Group {
        const Unit* example = nullptr;
        double units = 0;
        std::vector<Sensitivity> totals; ///< for each outlet
    };

    [[nodiscard]] static Variances error_of(const Group& group, const Grade& grade, const NoiseGains& gains,
                                            std::size_t outlet);

    std::vector<Group> groups_;
    std::vector<std::size_t> group_of_unit_;
};

[[nodiscard]] double deviation(const Variances& variances);

} // namespace sspmap::nef
