#include "frontend/tables/rows.hpp"

#include <fmt/core.h>

#include "frontend/model/model.hpp"
#include "tests/frontend/support/refusal.hpp"

using namespace sspmap::frontend;

namespace {

Graph model(const std::string& nodes, const std::string& settings = "") {
    return read_model(R"({"sspmap": 1, )" + settings + R"("outputs": ["n"], "nodes": {)" + nodes +
                          R"(}, "spaces": {
        "line": {"range": [0, 6.1], "length_scale": 1},
        "ring": {"range": [-180, 180], "length_scale": 60, "periodic": true},
        "kind": {"symbols": ["Adelie", "Na", "7"]}}})",
                      "m.json", {});
}

Graph input(const std::string& spaces, const std::string& columns) {
    return model(R"("n": {"op": "input", "space": )" + spaces + R"(, "column": )" + columns + "}");
}

Rows bind_text(const Graph& graph, const std::string& text, const std::optional<std::string>& time = {}) {
    return bind_rows(graph, Table::parse(text, "t.csv"), Source::Data, time);
}

std::string shown(const std::vector<double>& values) {
    std::string text;
    for (const double value : values) {
        text += fmt::format("{}{}", text.empty() ? "" : " ", value);
    }
    return text;
}

} // namespace

TEST_CASE("values outside a range are refused, and those on a periodic axis wrap") {
    const Graph line = input(R"("line")", R"("x")");
    CHECK(shown(bind_text(line, "x\n0\n6.1\n6.1000002\n").cells) == "0 6.1 6.1");
    CHECK_REFUSED(bind_text(line, "y,x\n1,2\n1,6.11\n"),
                  "t.csv:3:2: error: 6.11 in column \"x\" is outside the range [0, 6.1]");
    CHECK(shown(bind_text(input(R"("ring")", R"("x")"), "x\n190\n-550\n20\nNA\n").cells) ==
          "-170 170 20 nan");
    const Graph value = model(R"("n": {"op": "value", "column": "x", "range": [-1, 1]})");
    CHECK_REFUSED(bind_text(value, "x\n-1.5\n"), "outside the range [-1, 1] of node \"n\"");
}

TEST_CASE("symbols match whatever their case, and unknown ones get a suggestion") {
    const Graph graph = input(R"("kind")", R"("s")");
    CHECK(shown(bind_text(graph, "s,y\n ADELIE ,1\nNa,1\nNA,1\n7.0,1\n").cells) == "0 1 nan 2");
    CHECK_REFUSED(bind_text(graph, "s\nAdelie\nAdeile\n"),
                  "t.csv:3:1: error: \"Adeile\" in column \"s\" is not a symbol");
    CHECK_REFUSED(bind_text(graph, "s\nAdeile\n"), "did you mean \"Adelie\"?");
}

TEST_CASE("one missing cell silences its whole input, and inputs of the other source stay silent") {
    const Graph graph = input(R"(["line", "kind"])", R"(["x", "s"])");
    const Rows rows = bind_text(graph, "x,s\n1,Na\n2,\nNA,Na\n");
    CHECK(shown(rows.cells) == "1 1 nan nan nan nan");
    CHECK(rows.silenced == 2);
    const Rows queries = bind_rows(graph, Table::parse("y\n1\n", "q.csv"), Source::Query);
    CHECK(shown(queries.cells) == "nan nan");
    CHECK(queries.silenced == 0);
}

TEST_CASE("a vector is held to its length and to the bound on its Fourier moduli") {
    const Graph graph = model(R"("n": {"op": "vector", "columns": "a", "bound": 1})", R"("dimensions": 4, )");
    CHECK(shown(bind_text(graph, "a0,a1,a2,a3\n0.5,0.5,0.5,-0.5\n").cells) == "0.5 0.5 0.5 -0.5");
    CHECK_REFUSED(bind_text(graph, "a0,a1,a2,a3\n0.5,-0.5,0.5,-0.5\n"),
                  "Fourier modulus of 2, past the bound 1");
    CHECK_REFUSED(bind_text(graph, "a0,a1,a2,a3,a4\n1,0,0,0,0\n"), "there is a column \"a4\"");
}

TEST_CASE("each timed row holds until the next, and the last for one more such interval") {
    const Graph graph = input(R"("line")", R"("x")");
    CHECK(shown(bind_text(graph, "t,x\n1,1\n1.5,1\n3.5,1\n", "t").seconds) == "0.5 2 2");
    CHECK_REFUSED(bind_text(graph, "t,x\n1,1\n1,1\n", "t"),
                  "t.csv:3:1: error: the time stamp 1 in column \"t\" does not rise");
    CHECK_REFUSED(bind_text(graph, "t,x\n1,1\nNA,1\n", "t"), "is missing");
    CHECK_REFUSED(bind_text(graph, "t,x\n1,1\n", "t"), "two rows");
    CHECK_REFUSED(bind_text(graph, "t,x\n0,1\n2e7,1\n", "t"), "stamps are in seconds");
}

TEST_CASE(
    "unnamed columns serve one node in order, or any nodes by number, and are never shared out by guess") {
    const Table array = Table::from_unnamed({{"", {1}}, {"", {2}}}, "a.npy");
    const auto cells = [&](const Graph& graph) { return shown(bind_rows(graph, array, Source::Data).cells); };
    CHECK(cells(input(R"(["line", "ring"])", R"(["x", "y"])")) == "1 2");
    CHECK(cells(input(R"(["line", "ring"])", R"(["1", "0"])")) == "2 1");
    CHECK_REFUSED(cells(input(R"("line")", R"("x")")), "2 unnamed columns, but node \"n\" reads 1");
    CHECK_REFUSED(cells(model(R"("a": {"op": "input", "space": ["line", "ring"], "column": ["x", "y"]},
                                 "b": {"op": "input", "space": ["line", "ring"], "column": ["y", "x"]},
                                 "n": {"op": "bundle", "of": ["a", "b"]})")),
                  "unclear which of them");
}
