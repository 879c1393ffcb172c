#include "frontend/support/npy.hpp"

#include <cmath>
#include <cstdint>

#include "frontend/tables/table.hpp"
#include "tests/frontend/support/disk.hpp"
#include "tests/frontend/support/refusal.hpp"

using namespace sspmap;
using frontend::Table;
using Numbers = std::vector<double>;

namespace {

/// NumPy 2.4 wrote these files.
std::string sample(const std::string& name) {
    return get("tests/fuzz/corpus/array/" + name + ".npy");
}

} // namespace

TEST_CASE("an array is written byte for byte as NumPy writes it") {
    const std::vector<std::int16_t> values{1, -2, 3, 4, 5, -6};
    const std::string header = format_npy_header(npy_type<std::int16_t>, std::vector<std::size_t>{2, 3});
    CHECK(sample("int16").starts_with(header));
    CHECK(sample("int16").size() == header.size() + values.size() * sizeof values[0]);
    CHECK(parse_npy_as<std::int16_t>(sample("int16"), "a.npy") == values);
    CHECK_REFUSED(parse_npy_as<double>(sample("fortran"), "a.npy"), "row-major");
}

TEST_CASE("arrays of every number type, byte order and layout give the same values") {
    for (const std::string name : {"int16", "big_endian", "half", "fortran"}) {
        CAPTURE(name);
        CHECK(parse_npy(sample(name), "a.npy").values == Numbers{1, -2, 3, 4, 5, -6});
        const Table table = Table::parse(sample(name), "a.npy");
        CHECK(table.header() == std::vector<std::string>{"0", "1", "2"});
        CHECK(table.numbers(1) == Numbers{-2, 5});
    }
    CHECK(parse_npy(sample("cube"), "a.npy").values == Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("a structured array's fields are a table's columns") {
    const Table table = Table::parse(sample("fields"), "a.npy");
    CHECK(table.header() == std::vector<std::string>{"größe", "s", "x", "a0", "a1"});
    CHECK(table.numbers(0) == Numbers{1, 0});
    CHECK(table.words(1) == std::vector<std::string>{"Adélie", ""});
    CHECK(table.numbers(2)[0] == 3.5);
    CHECK(std::isnan(table.numbers(2)[1]));
    CHECK(table.numbers(4) == Numbers{2, 4});
    const Table greek = Table::parse(sample("version3"), "a.npy");
    CHECK(greek.words(greek.column("Θ", "the test")) == std::vector<std::string>{"ab"});
}

TEST_CASE("an array that is cut short, pickled or no table is refused by name") {
    const std::string whole = sample("int16");
    for (std::size_t length = 0; length < whole.size(); ++length) {
        CHECK_REFUSED(parse_npy(whole.substr(0, length), "a.npy"), "a.npy: error");
    }
    CHECK_REFUSED(parse_npy(whole + "xx", "a.npy"), "14 bytes of data");
    const std::vector<std::size_t> vast{std::size_t{1} << 32U, std::size_t{1} << 32U};
    CHECK_REFUSED(parse_npy(format_npy_header(npy_type<double>, vast), "a.npy"), "larger than any");
    CHECK_REFUSED(parse_npy(sample("objects"), "a.npy"), "type \"|O\" cannot be read");
    CHECK_REFUSED(Table::parse(sample("cube"), "a.npy"), "3 axes");
}
