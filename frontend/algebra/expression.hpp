#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontend/graph.hpp"

namespace sspmap::frontend {

/// A user's expressions in x0, x1, ... and u0, u1, ...
class Expressions {
public:
    Expressions(const std::vector<std::string>& texts, std::size_t x_count, std::size_t u_count,
                const Location& where);
    ~Expressions();

    /// `variables` holds the x and then the u. There is one result for each text.
    void evaluate(std::span<const double> variables, std::span<double> results) const;

    /// The least and greatest of each result over a box of the variables, found by search. A result that is
    /// not finite, or that grows without bound, is a UserError.
    [[nodiscard]] std::vector<Interval> ranges(std::span<const Interval> box) const;

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

} // namespace sspmap::frontend
