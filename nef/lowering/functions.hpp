#pragma once

#include <optional>
#include <span>
#include <vector>

#include "nef/lowering/context.hpp"

namespace sspmap::nef {

/// A function of numbers in [-1, 1], split into a constant, a linear part, and the smallest sets of inputs
/// that act together. Each set gets an ensemble of its own, which needs far fewer neurons than one for all.
class SplitFunction {
public:
    /// Without `linear_part`, ensembles decode everything but the constant.
    SplitFunction(const Target& function, std::size_t inputs, std::size_t outputs, bool linear_part);

    /// The linear part reads `inputs`, and the ensembles read `ensemble_inputs`.
    [[nodiscard]] std::vector<Sum> build(Context& context, std::span<const Sum> inputs,
                                         std::span<const Sum> ensemble_inputs,
                                         frontend::EnsembleOverrides overrides) const;

    [[nodiscard]] bool has_ensembles() const { return !parts_.empty(); }
    /// The largest magnitude of an output, and of the sum of its slopes.
    [[nodiscard]] double largest(std::size_t output) const { return largest_[output]; }
    [[nodiscard]] double steepest() const { return steepest_; }

private:
    struct Part {
        std::vector<std::size_t> inputs;
        std::vector<std::size_t> outputs;
        std::vector<double> scales;
        Target target;
    };

    void add_part(const Target& function, std::vector<std::size_t> inputs,
                  const std::vector<std::size_t>& outputs, bool linear_part);

    std::size_t inputs_;
    std::vector<double> constants_;
    std::vector<std::vector<double>> slopes_; ///< [output][input]
    std::vector<Part> parts_;
    std::vector<double> largest_;
    double steepest_ = 0;
};

/// The function as weighted sums of `inputs`, if it is linear.
[[nodiscard]] std::optional<std::vector<Sum>> as_weights(const Target& function, std::span<const Sum> inputs,
                                                         std::size_t outputs);

/// The numbers of all of a node's operands, centred, with their ranges.
struct Arguments {
    std::vector<Sum> numbers;
    std::vector<frontend::Interval> ranges;
};
[[nodiscard]] Arguments gather_arguments(const Context& context);

/// A user's expressions, as a function of centred numbers.
[[nodiscard]] Target centred_expressions(const std::vector<std::string>& texts, std::size_t x_count,
                                         std::vector<frontend::Interval> ranges, const Location& where);

/// Steps from an ensemble's input to its output.
[[nodiscard]] double ensemble_latency(const LoweringOptions& options,
                                      const frontend::EnsembleOverrides& overrides);

} // namespace sspmap::nef
