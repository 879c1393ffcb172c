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

/// The error that an outlet may have.
struct Allowance {
    double usual = 0; ///< as a root mean square
    double peak = 0;  ///< in an unlucky reading
};

/// Predicts each output's error from the grades of the units. Units of one kind that matter about equally
/// form a group with one grade, so that the search costs the same for any size of model.
class ErrorModel {
public:
    /// `allowed` holds each outlet's error, which says how the outlets compare.
    ErrorModel(const Circuit& circuit, std::span<const Allowance> allowed);

    struct Choice {
        std::vector<std::size_t> grades; ///< for each group
        double cost = 0;                 ///< for a step
        std::vector<Variances> errors;   ///< for each outlet, with spike noise as a variance too
        std::vector<double> peaks;       ///< for each outlet, the variance of a reading that is unlucky
        bool meets = false;
    };

    /// The cheapest grades that keep every outlet within its allowance, or else the most accurate.
    [[nodiscard]] Choice choose(Fabric& fabric, const NoiseGains& gains,
                                std::span<const Allowance> allowed) const;

    [[nodiscard]] std::vector<std::size_t> unit_grades(const Choice& choice) const;
    /// The node whose units add most to an outlet's error.
    [[nodiscard]] frontend::NodeId largest_node(Fabric& fabric, const NoiseGains& gains, const Choice& choice,
                                                std::size_t outlet) const;

private:
    struct Group {
        const Unit* example = nullptr;
        double units = 0;
        std::vector<Sensitivity> totals; ///< for each outlet
        std::vector<double> crests;      ///< for each outlet: an unlucky reading's variance over the mean
    };

    [[nodiscard]] static Variances error_of(const Group& group, const Grade& grade, const NoiseGains& gains,
                                            std::size_t outlet);

    void add_outlet(const Circuit& circuit, std::size_t outlet, const Traced& traced);

    std::vector<Group> groups_;
    std::vector<std::size_t> group_of_unit_;
};

[[nodiscard]] double variance(const Variances& variances);
[[nodiscard]] double deviation(const Variances& variances);

} // namespace sspmap::nef
