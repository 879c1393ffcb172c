#include "frontend/algebra/expression.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

#include <fmt/core.h>
#include <muParser.h>

#include "frontend/support/random.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

constexpr std::size_t trial_points = 1024;
constexpr std::size_t climbs = 3;
constexpr int most_moves_per_step = 32;

bool assigns(std::string_view text) {
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (at + 1 < text.size() && text[at + 1] == '=' &&
            std::string_view("=<>!").find(text[at]) != std::string_view::npos) {
            ++at;
        } else if (text[at] == '=') {
            return true;
        }
    }
    return false;
}

/// Random points of a box. Some have coordinates at an end, the middle or 0, where trouble tends to be.
std::vector<double> trial_point(std::span<const Interval> box, Random& random) {
    const bool special = random.below(4) == 0;
    std::vector<double> point;
    for (const Interval& side : box) {
        const double choices[] = {random.uniform(side.low, side.high), side.low, side.high,
                                  (side.low + side.high) / 2, std::clamp(0.0, side.low, side.high)};
        point.push_back(choices[special ? random.below(std::size(choices)) : 0]);
    }
    return point;
}

} // namespace

struct Expressions::Parser {
    Location where;
    std::vector<std::string> texts;
    std::vector<std::string> names;
    std::vector<double> variables;
    std::deque<mu::Parser> parsers;
    std::vector<std::vector<std::size_t>> used; ///< [text]: the variables that it reads

    [[nodiscard]] std::string variable_hint() const {
        std::string list;
        for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 12); ++i) {
            list += names[i] + ", ";
        }
        return fmt::format("it can use {}pi, + - * / ^, and functions such as sin, exp, sqrt, abs and min",
                           list);
    }

    void compile(const std::string& text) {
        const auto refuse = [&](const std::string& problem, const std::string& hint) {
            return UserError(where, fmt::format("the expression {} {}", in_quotes(text), problem), hint);
        };
        if (assigns(text)) {
            throw refuse("assigns to a variable", "write only the right-hand side, or == to compare");
        }
        try {
            mu::Parser& parser = parsers.emplace_back();
            parser.DefineConst("pi", std::numbers::pi);
            parser.DefineConst("_pi", std::numbers::pi);
            parser.SetExpr(text);
            auto& read = used.emplace_back();
            for (const auto& [name, address] : mu::varmap_type(parser.GetUsedVar())) {
                const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
                if (index == names.size()) {
                    throw refuse(fmt::format("uses the unknown name {}", in_quotes(name)), variable_hint());
                }
                parser.DefineVar(name, &variables[index]);
                read.push_back(index);
            }
            parser.Eval();
            if (parser.GetNumResults() != 1) {
                throw refuse("has several results", "write a list with one expression for each");
            }
        } catch (const mu::Parser::exception_type& error) {
            throw refuse(fmt::format("cannot be read: {}", printable(error.GetMsg(), 200)), variable_hint());
        }
    }

    [[noreturn]] void refuse_here(std::size_t text, std::string_view problem) const {
        std::string place;
        for (const std::size_t index : used[text]) {
            place +=
                fmt::format("{} {} = {:.6g}", place.empty() ? " near" : ",", names[index], variables[index]);
        }
        throw UserError(where, fmt::format("the expression {} {}{}", in_quotes(texts[text]), problem, place),
                        "narrow the ranges of its variables, or guard it, as in 1/max(x0, 0.1)");
    }

    double finite_value(std::size_t text) {
        const double value = parsers[text].Eval();
        if (!(std::abs(value) < 1e100)) {
            refuse_here(text, "is not finite");
        }
        return value;
    }

    /// One round of a compass search for the greatest of sign * expression. True if it moved.
    bool explore(std::size_t text, std::span<const Interval> box, double sign, double step, double& best) {
        bool moved = false;
        for (const std::size_t index : used[text]) {
            for (const double direction : {-step, step}) {
                const double before = variables[index];
                variables[index] =
                    std::clamp(before + direction * box[index].width(), box[index].low, box[index].high);
                if (const double value = sign * finite_value(text); value > best) {
                    best = value;
                    moved = true;
                } else {
                    variables[index] = before;
                }
            }
        }
        return moved;
    }

    /// The top of the hill on which the variables stand. A pole shows as a hill that keeps rising however
    /// short the steps become.
    double climb(std::size_t text, std::span<const Interval> box, double sign, double spread) {
        double best = sign * finite_value(text);
        double before_fine_steps = best;
        for (double step = 0x1p-4; step > 0x1p-44; step /= 2) {
            for (int move = 0; move < most_moves_per_step && explore(text, box, sign, step, best); ++move) {
            }
            before_fine_steps = step >= 0x1p-30 ? best : before_fine_steps;
        }
        if (best - before_fine_steps > 0.02 * spread + 1e-9 * std::abs(best)) {
            refuse_here(text, "grows without bound");
        }
        return best;
    }

    Interval range(std::size_t text, std::span<const Interval> box,
                   const std::vector<std::vector<double>>& points) {
        std::vector<std::pair<double, std::size_t>> values;
        for (const auto& point : points) {
            std::ranges::copy(point, variables.begin());
            values.emplace_back(finite_value(text), values.size());
        }
        std::ranges::sort(values);
        Interval result{values.front().first, values.back().first};
        const double spread = result.width();
        for (std::size_t rank = 0; rank < climbs; ++rank) {
            std::ranges::copy(points[values[rank * rank].second], variables.begin());
            result.low = std::min(result.low, -climb(text, box, -1, spread));
            std::ranges::copy(points[values[values.size() - 1 - rank * rank].second], variables.begin());
            result.high = std::max(result.high, climb(text, box, 1, spread));
        }
        // A constant still needs a range to be scaled by.
        const double size = std::max(std::abs(result.low), std::abs(result.high));
        const double margin = result.width() > 1e-12 * size ? 0 : (size > 0 ? size / 2 : 1);
        return {result.low - margin, result.high + margin};
    }
};

Expressions::Expressions(const std::vector<std::string>& texts, std::size_t x_count, std::size_t u_count,
                         const Location& where)
    : parser_(std::make_unique<Parser>()) {
    parser_->where = where;
    parser_->texts = texts;
    for (std::size_t i = 0; i < x_count + u_count; ++i) {
        parser_->names.push_back(i < x_count ? fmt::format("x{}", i) : fmt::format("u{}", i - x_count));
    }
    parser_->variables.resize(x_count + u_count);
    for (const std::string& text : texts) {
        parser_->compile(text);
    }
}

Expressions::~Expressions() = default;

void Expressions::evaluate(std::span<const double> variables, std::span<double> results) const {
    std::copy_n(variables.begin(), parser_->variables.size(), parser_->variables.begin());
    for (std::size_t text = 0; text < parser_->parsers.size(); ++text) {
        results[text] = parser_->parsers[text].Eval();
    }
}

std::vector<Interval> Expressions::ranges(std::span<const Interval> box) const {
    Random random(0, "expression ranges");
    std::vector<std::vector<double>> points(trial_points);
    std::ranges::generate(points, [&] { return trial_point(box, random); });
    std::vector<Interval> result;
    result.reserve(parser_->texts.size());
    for (std::size_t text = 0; text < parser_->texts.size(); ++text) {
        result.push_back(parser_->range(text, box, points));
    }
    return result;
}

} // namespace sspmap::frontend
