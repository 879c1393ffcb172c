#pragma once

#include <memory>
#include <vector>

#include "frontend/algebra/distribution.hpp"
#include "frontend/algebra/expression.hpp"
#include "frontend/algebra/finish.hpp"

namespace sspmap::frontend {

/// One node at the exact level: its value, and what was prepared to compute it.
struct ExactNode {
    Spectrum spectrum;
    /// A value's numbers, a point, or the state of dynamics or integrate.
    std::vector<double> numbers;
    bool silent = false;

    std::vector<double> weights;
    std::vector<Tap> taps;
    std::unique_ptr<Finisher> finisher;
    std::unique_ptr<Expressions> expressions;
    std::unique_ptr<Field> field; ///< an association's key, or an integrator's correction
    std::unique_ptr<Field> cue_field;
    Spectrum associations; ///< [symbol][coefficient]
    std::vector<double> matrix;
};

/// Computes one node at a time from its operands. The graph must outlive it.
class Evaluator {
public:
    explicit Evaluator(const Graph& graph);

    [[nodiscard]] ExactNode& operator[](NodeId node) { return nodes_[node]; }

    /// With `learn`, a memory or an association takes in its operands first.
    void evaluate(NodeId node, const Row& row, bool learn);

    /// The rate of change of the numbers of dynamics or integrate.
    void slope(NodeId node, std::span<double> result);

private:
    struct Step;
    void prepare(NodeId id);
    void append_operands(const Node& node, std::vector<double>& numbers) const;

    const Graph& graph_;
    std::vector<ExactNode> nodes_;
};

} // namespace sspmap::frontend
