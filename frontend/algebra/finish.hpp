#pragma once

#include <memory>
#include <vector>

#include "frontend/graph.hpp"
#include "frontend/machine.hpp"

namespace sspmap::frontend {

/// The host's share of an output that is read from one vector: a vector itself, or a density, decode,
/// probability or expectation. It is a fixed linear readout, then Glad's correction, a maximum or a ratio.
class Finisher {
public:
    virtual ~Finisher() = default;

    /// The node whose spectrum is needed, and which of its coefficients matter.
    [[nodiscard]] virtual NodeId source() const = 0;
    [[nodiscard]] virtual std::vector<bool> needed() const = 0;

    /// `noise` is the standard deviation of the error in each real part of `spectrum`, beyond the basis's
    /// own. A field that does not stand clear of both gives an empty reading. estimated_error is the
    /// mean error that this noise causes, or unsupported_error for an empty reading with noise.
    [[nodiscard]] virtual Reading finish(const Spectrum& spectrum, double noise) const = 0;
};

/// Null for outputs of other kinds. The graph must outlive the result.
[[nodiscard]] std::unique_ptr<Finisher> make_finisher(const Graph& graph, NodeId output);

} // namespace sspmap::frontend
