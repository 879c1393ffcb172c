#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "frontend/support/random.hpp"

namespace sspmap::testing {

/// A valid model, with CSV tables that match it.
struct RandomModel {
    std::string text;
    std::string data;
    std::string queries;
    bool timed = false; ///< the data rows must be fed with their column "t" as the time
};

struct RandomModelOptions {
    int operators = 6; ///< beside the inputs, constants and values that they read
    int data_rows = 24;
    int query_rows = 3;
    std::set<std::string> without; ///< operators to leave out
    bool scattered = true;         ///< whether some models have random or hexagonal phases
};

/// Draws small models from all the operators, in any units.
class ModelGenerator {
public:
    ModelGenerator(std::uint64_t seed, RandomModelOptions options)
        : random_(seed, "model"), options_(std::move(options)), seed_(seed) {}

    RandomModel generate() {
        scattered_ = options_.scattered && chance(0.15);
        add_spaces();
        input(0, "data");
        input(pick(space_count), "data");
        input(pick(space_count), chance(0.7) ? "query" : "data");
        for (int tries = 0, made = 0; made < options_.operators && tries < 100 * options_.operators;
             ++tries) {
            made += add_operator() ? 1 : 0;
        }
        std::vector<std::string> outputs;
        for (std::size_t id = nodes_.size(); id-- > 0 && outputs.size() < 2;) {
            if (!read_.contains(id) && (id >= 3 || outputs.empty())) {
                outputs.push_back(name(id));
            }
        }
        random_.shuffle(std::span(lines_));
        const std::string phases = scattered_ ? fmt::format(R"("phases": "{}", "dimensions": {}, )",
                                                            chance(0.5) ? "random" : "hexagonal", dimensions_)
                                              : "";
        return {fmt::format("{{\"sspmap\": 1, \"seed\": {}, {}\n\"spaces\": {{{}}},\n\"nodes\": "
                            "{{\n{}}},\n\"outputs\": [{}]}}\n",
                            seed_ % 1000, phases, fmt::join(spaces_, ",\n"), fmt::join(lines_, ",\n"),
                            fmt::join(outputs, ", ")),
                table(options_.data_rows), table(options_.query_rows), timed_};
    }

private:
    /// Spaces 0 and 1 are numeric, and the last has symbols.
    static constexpr std::size_t space_count = 3;
    static constexpr std::size_t symbol_space = 2;
    static constexpr double row_seconds = 0.05;

    struct Made {
        std::vector<int> factors; ///< for each space; empty if the node is not a vector
        int numbers = 0;          ///< how many numbers it gives, each within about [-1, 1]
        bool summed = false;      ///< it holds a memory
    };

    bool chance(double probability) { return random_.uniform() < probability; }
    std::size_t pick(std::size_t count) { return random_.below(count); }
    static std::string name(std::size_t id) { return fmt::format("\"n{}\"", id); }
    static std::string space(std::size_t id) { return fmt::format("\"s{}\"", id); }
    [[nodiscard]] double at(std::size_t axis, double share) const {
        return lows_[axis] + share * widths_[axis];
    }

    std::string use(std::size_t id) {
        read_.insert(id);
        return name(id);
    }

    std::size_t add(const std::string& op, const std::string& fields, Made made) {
        lines_.push_back(fmt::format(R"({}: {{"op": "{}", {}}})", name(nodes_.size()), op, fields));
        nodes_.push_back(std::move(made));
        return nodes_.size() - 1;
    }

    static Made carrying(std::size_t axis) {
        Made made{std::vector<int>(space_count)};
        made.factors[axis] = 1;
        return made;
    }

    void add_spaces() {
        for (std::size_t axis = 0; axis < symbol_space; ++axis) {
            widths_.push_back(std::pow(10, random_.uniform(-2, 3)));
            lows_.push_back(widths_[axis] * random_.uniform(-1, 0));
            const char* extra =
                chance(0.15) ? R"(, "periodic": true)" : (chance(0.1) ? R"(, "kernel": "sinc")" : "");
            spaces_.push_back(fmt::format(R"({}: {{"range": [{}, {}], "length_scale": {}{}}})", space(axis),
                                          at(axis, 0), at(axis, 1), widths_[axis] / random_.uniform(3, 8),
                                          extra));
        }
        symbols_ = 2 + pick(3);
        std::vector<std::string> symbols;
        symbols.reserve(symbols_);
        for (std::size_t symbol = 0; symbol < symbols_; ++symbol) {
            symbols.push_back(fmt::format("\"w{}\"", symbol));
        }
        spaces_.push_back(
            fmt::format(R"({}: {{"symbols": [{}]}})", space(symbol_space), fmt::join(symbols, ", ")));
        dimensions_ = 48 + pick(48);
    }

    std::size_t input(std::size_t axis, const char* from) {
        return add("input",
                   fmt::format(R"("space": {}, "column": "c{}", "from": "{}")", space(axis), axis, from),
                   carrying(axis));
    }

    /// A recent vector, so that graphs grow deep as well as wide.
    std::size_t any_vector() {
        while (true) {
            if (const std::size_t id = std::max(pick(nodes_.size()), pick(nodes_.size()));
                !nodes_[id].factors.empty()) {
                return id;
            }
        }
    }

    std::size_t any_number(const char* from) {
        if (const std::size_t id = pick(nodes_.size()); nodes_[id].numbers == 1) {
            return id;
        }
        return add("value", fmt::format(R"("column": "u", "range": [-1, 1], "from": "{}")", from),
                   {.numbers = 1});
    }

    std::vector<std::size_t> axes_of(std::size_t id) {
        std::vector<std::size_t> axes;
        for (std::size_t axis = 0; axis < space_count; ++axis) {
            if (nodes_[id].factors[axis] > 0) {
                axes.push_back(axis);
            }
        }
        random_.shuffle(std::span(axes));
        return axes;
    }

    bool add_operator() {
        static const std::vector<std::string> ops{"bind",        "bind",
                                                  "unbind",      "bundle",
                                                  "memory",      "memory",
                                                  "similarity",  "constant",
                                                  "vector",      "density",
                                                  "marginal",    "decode",
                                                  "entropy",     "mutual_information",
                                                  "sample",      "probability",
                                                  "expectation", "function",
                                                  "dynamics",    "encode",
                                                  "integrate",   "associate",
                                                  "transform"};
        const std::string& op = ops[pick(ops.size())];
        return !options_.without.contains(op) &&
               (add_source(op) || add_pair(op) || add_stateful(op) || add_reader(op) || add_numeric(op));
    }

    bool add_source(const std::string& op) {
        const std::size_t axis = pick(space_count);
        if (op == "constant") {
            const std::string value = axis == symbol_space ? fmt::format("\"w{}\"", pick(symbols_))
                                                           : fmt::format("{}", at(axis, random_.uniform()));
            add(op, fmt::format(R"("space": {}, "value": {})", space(axis), value), carrying(axis));
        } else if (op == "vector" && scattered_) {
            add(op, R"("columns": "v", "from": "query")", carrying(axis));
        } else {
            return false;
        }
        return true;
    }

    bool add_pair(const std::string& op) {
        if (op != "bind" && op != "unbind" && op != "bundle" && op != "similarity") {
            return false;
        }
        const std::size_t a = any_vector();
        const std::size_t b = any_vector();
        Made made{std::vector<int>(space_count), 0, nodes_[a].summed || nodes_[b].summed};
        const bool product = op == "bind" || op == "unbind";
        std::ranges::transform(
            nodes_[a].factors, nodes_[b].factors, made.factors.begin(),
            [&](int left, int right) { return product ? left + right : std::max(left, right); });
        if (std::ranges::max(made.factors) > 2 || (nodes_[a].summed && nodes_[b].summed && op != "bundle")) {
            return false;
        }
        const std::string weights = op == "bundle" && chance(0.5)
                                        ? fmt::format(R"(, "weights": [{:.2f}, {:.2f}])",
                                                      random_.uniform(0.2, 2), random_.uniform(0.2, 2))
                                        : "";
        add(op, fmt::format(R"("of": [{}, {}]{})", use(a), use(b), weights),
            op == "similarity" ? Made{.numbers = made.summed ? 0 : 1} : made);
        return true;
    }

    bool add_stateful(const std::string& op) {
        const std::size_t of = any_vector();
        Made made = nodes_[of];
        if (made.summed || (op != "memory" && op != "associate")) {
            return false;
        }
        if (op == "memory") {
            made.summed = true;
            add(op, fmt::format(R"("of": {}{})", use(of), chance(0.3) ? R"(, "forget": 0.1)" : ""), made);
        } else {
            const std::size_t key = input(symbol_space, "data");
            const std::size_t cue = input(symbol_space, "query");
            add(op,
                fmt::format(R"("of": [{}, {}, {}], "rate": {})", use(key), use(of), use(cue),
                            chance(0.5) ? 1 : 0.5),
                made);
        }
        return true;
    }

    bool add_reader(const std::string& op) {
        const std::size_t of = any_vector();
        const auto axes = axes_of(of);
        const std::size_t axis = axes[0];
        const auto over = [&] { return fmt::format(R"("of": {}, "over": {})", use(of), space(axis)); };
        if (op == "density" || op == "sample") {
            add(op, over() + (op == "sample" ? R"(, "count": 200)" : R"(, "points": 32)"), {});
        } else if (op == "decode") {
            add(op, over(), carrying(axis));
        } else if (op == "expectation") {
            add(op, over() + R"(, "expr": ["x0", "x0^2"])", {});
        } else if (op == "probability") {
            const std::string side = axis == symbol_space ? "\"w0\""
                                                          : fmt::format("{}, {}", at(axis, 0.1),
                                                                        at(axis, random_.uniform(0.3, 0.9)));
            add(op, fmt::format(R"("of": {}, "box": {{{}: [{}]}})", use(of), space(axis), side), {});
        } else if (op == "marginal" && axes.size() > 1) {
            Made made = nodes_[of];
            made.factors[axes[1]] = 0;
            const std::string third = axes.size() > 2 ? ", " + space(axes[2]) : "";
            add(op, fmt::format(R"("of": {}, "keep": [{}{}])", use(of), space(axis), third), made);
        } else if (op == "entropy") {
            add(op, "\"of\": " + use(add("density", over() + R"(, "points": 32)", {})), {});
        } else if (op == "mutual_information" && axes.size() > 1) {
            const std::string fields = fmt::format(R"("of": {}, "over": [{}, {}], "points": 12)", use(of),
                                                   space(axis), space(axes[1]));
            add(op, "\"of\": " + use(add("density", fields, {})), {});
        } else {
            return false;
        }
        return true;
    }

    /// Scales a number into the units of a space.
    std::size_t scaled(std::size_t of, double offset, double scale) {
        return add("function",
                   fmt::format(R"x("of": {}, "expr": "{} + ({}) * tanh(x0)")x", use(of), offset, scale), {});
    }

    bool add_numeric(const std::string& op) {
        static const std::vector<std::string> curves{"x0^2 / 4", "sin(2*x0)", "-x0 / 2", "abs(x0) / 2",
                                                     "tanh(3*x0)"};
        const std::size_t axis = pick(symbol_space);
        const char* from = chance(0.5) ? "query" : "data";
        if (op == "function") {
            const std::string of = use(any_number(from));
            add(op, fmt::format(R"("of": {}, "expr": "{}")", of, curves[pick(curves.size())]),
                {.numbers = 1});
        } else if (op == "transform") {
            const std::string of = use(scaled(any_number(from), 0, 1));
            add(op,
                fmt::format(R"("of": {}, "numbers": 1, "bound": 1, "matrix": [[{:.2f}, 0.1]])", of,
                            random_.uniform(-0.8, 0.8)),
                {.numbers = 1});
        } else if (op == "dynamics") {
            const std::string of = use(any_number("data"));
            add(op,
                fmt::format(R"x("of": {}, "state": [-1, 1], "expr": "{:.1f} * (u0 / 2 - x0)")x", of,
                            random_.uniform(1, 8)),
                {.numbers = 1});
        } else if (op == "encode") {
            const std::string of = use(scaled(any_number(from), at(axis, 0.5), widths_[axis] / 2));
            add(op, fmt::format(R"("of": {}, "space": {})", of, space(axis)), carrying(axis));
        } else if (op == "integrate") {
            const std::string of = use(scaled(any_number("data"), 0, widths_[axis] / 3));
            const std::string correction = chance(0.3) ? ", \"correction\": " + use(input(axis, "data")) : "";
            add(op,
                fmt::format(R"("of": {}, "space": {}, "start": {}{})", of, space(axis), at(axis, 0.5),
                            correction),
                carrying(axis));
        } else {
            return false;
        }
        timed_ = timed_ || op == "dynamics" || op == "integrate";
        return true;
    }

    /// Clustered and correlated columns, with a few missing cells. The vector is a shifted identity.
    std::string table(int rows) {
        const std::size_t length = scattered_ ? dimensions_ : 0;
        std::string text = "t,c0,c1,c2,u";
        for (std::size_t i = 0; i < length; ++i) {
            text += fmt::format(",v{}", i);
        }
        for (int row = 0; row < rows; ++row) {
            const std::size_t symbol = pick(symbols_);
            const auto cell = [&](std::size_t axis) {
                const double share = (static_cast<double>(symbol) + 1) / (static_cast<double>(symbols_) + 1) +
                                     0.12 * random_.normal();
                return row > 0 && chance(0.02) ? "NA"
                                               : fmt::format("{}", at(axis, std::clamp(share, 0.01, 0.99)));
            };
            const std::string cells[] = {cell(0), cell(1)};
            text += fmt::format("\n{:.2f},{},w{},{:.3f}", row * row_seconds, fmt::join(cells, ","), symbol,
                                random_.uniform(-1, 1));
            for (std::size_t i = 0; i < length; ++i) {
                text += i == symbol ? ",1" : ",0";
            }
        }
        return text + "\n";
    }

    Random random_;
    RandomModelOptions options_;
    std::uint64_t seed_;
    std::vector<std::string> spaces_;
    std::vector<double> lows_;
    std::vector<double> widths_;
    std::size_t symbols_ = 0;
    std::size_t dimensions_ = 0;
    std::vector<Made> nodes_;
    std::vector<std::string> lines_;
    std::set<std::size_t> read_;
    bool scattered_ = false;
    bool timed_ = false;
};

inline RandomModel random_model(std::uint64_t seed, RandomModelOptions options = {}) {
    return ModelGenerator(seed, std::move(options)).generate();
}

} // namespace sspmap::testing
