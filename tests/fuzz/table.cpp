#include "frontend/tables/table.hpp"

#include <algorithm>
#include <cmath>

#include "frontend/model/model.hpp"
#include "frontend/tables/rows.hpp"
#include "tests/fuzz/harness.hpp"

using namespace sspmap;
using namespace sspmap::frontend;

namespace {

constexpr std::string_view model = R"({"sspmap": 1, "outputs": ["n"],
    "spaces": {"x": {"range": [-2, 2], "length_scale": 1, "periodic": true}, "s": {"symbols": ["Adelie", "Na", "7"]}},
    "nodes": {"n": {"op": "input", "space": ["x", "s"], "column": ["x", "s"]}}})";

void read_column(const Table& table, std::size_t column) {
    fuzz::accepted(
        [&] { fuzz::require(table.words(column).size() == table.rows(), "every column has every row"); });
    fuzz::accepted([&] {
        fuzz::require(std::ranges::none_of(table.numbers(column), [](double x) { return std::isinf(x); }),
                      "numbers are finite");
    });
}

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const Graph graph = read_model(model, "m.json", {});
    fuzz::accepted([&] {
        const Table table = Table::parse(fuzz::as_text(data, size), "t.csv");
        for (std::size_t column = 0; column < std::min<std::size_t>(table.header().size(), 8); ++column) {
            read_column(table, column);
        }
        const Rows rows = bind_rows(graph, table, Source::Data);
        fuzz::require(std::ranges::none_of(rows.cells, [](double x) { return std::abs(x) > 2; }),
                      "cells are in range");
        (void)bind_rows(graph, table, Source::Data, "t");
    });
    return 0;
}
