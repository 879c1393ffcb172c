#include "frontend/tables/table.hpp"

#include <cmath>

#include "tests/frontend/support/refusal.hpp"

using namespace sspmap::frontend;
using Numbers = std::vector<double>;

namespace {

Table parse_table(const std::string& text) {
    return Table::parse(text, "t.csv");
}

/// Missing cells become -1, so that columns can be compared.
Numbers column(const std::string& text, const std::string& name = "x") {
    const Table table = parse_table(text);
    Numbers values = table.numbers(table.column(name, "the test"));
    for (double& value : values) {
        value = std::isnan(value) ? -1 : value;
    }
    return values;
}

} // namespace

TEST_CASE("tables as R, pandas, NumPy and spreadsheets save them give the clean file's cells") {
    for (const std::string text : {
             "x,wait time\n3.6,79\n-0.25,54\n",
             "x,wait time\n3.6,79\n-0.25,54",
             "\uFEFFx,wait time\r\n3.6,79\r\n-0.25,54\r\n",
             "x,wait time\r3.6,79\r-0.25,54\r",
             "x;wait time\n3,6;79\n-0,25;54\n",
             "sep=;\r\nx;wait time\r\n3,6;79\r\n-0,25;54\r\n",
             "x\twait time\n3,6\t79\n-0,25\t54\n",
             "x|wait time\n3.6|79\n-0.25|54\n",
             "x,wait time\n\"3,6\",79\n\"-0,25\",54\n",
             "\"\",\"x\",\"wait.time\"\n\"1\",3.6,79\n\"2\",-0.25,54\n",
             "\"\";\"x\";\"wait.time\"\n\"1\";3,6;79\n\"2\";-0,25;54\n",
             "\"x\" \"wait.time\"\n\"7\" 3.6 79\n\"2\" -0.25 54\n",
             "x\twait.time\n1\t3.6\t79\n2\t-0.25\t54\n",
             "x;wait.time\nfirst;3,6;79\nsecond;-0,25;54\n",
             "\"x\",\"wait.time\"\n\"1\",3.6,79\n\"2\",-0.25,54\n",
             ",x,wait_time\n0,3.6,79.0\n1,-0.25,54.0\n",
             "# x wait_time\n3.600e+00 7.9e+01\n-2.5E-01 5.4e+01\n",
             "# x,wait_time\n3.6,79\n-.25,54\n",
             "   x  wait_time\n 3.6   79\n-0.25  54\n",
             " X , Wait\u00A0 TIME \n +3.6 , 79\u00A0\n\u22120.25,\t54\n",
             "Geyser\nx,wait time\n3.6,79\n-0.25,54\n",
             "Geyser,\n,\nx,wait time\n3.6,79\n-0.25,54\n,\n,\n",
             "Old Faithful Geyser, Wyoming\nx,wait time\n3.6,79\n-0.25,54\n",
             "Geyser, Wyoming\nRows,2\n\nx,wait time\n3.6,79\n-0.25,54\n",
             "Times; in minutes\n# a, b, c\nx;wait time\n3,6;79\n-0,25;54\n",
             "\n\nx,wait time\n\n3.6,79\n,\n  \n-0.25,54\n\n",
             "x,wait time\n3.6,79,\n-0.25,54,\n",
             "x,wait time,,\n3.6,79,,\n-0.25,54\n",
             "note,x,\"wait\ntime\"\n\"a;b,\"\"c\"\"\n\nd\",3.6,79\n\xE9,-0.25,54\n",
             "X,x,wait time\n1,3.6,79\n2,-0.25,54\n",
         }) {
        CAPTURE(text);
        CHECK_NOTHROW(CHECK(column(text) == Numbers{3.6, -0.25}));
        CHECK_NOTHROW(CHECK(column(text, "wait time") == Numbers{79, 54}));
    }
}

TEST_CASE("one-column files are read, decimal commas included") {
    for (const std::string text :
         {"x\n3.6\n1.8\n2\n", "x\n3,6\n1,8\n2\n", "\"x\"\n\"1\" 3.6\n\"2\" 1.8\n\"3\" 2\n",
          "Eruption times\nx\n3.6\n1.8\n2\n\n", "Geyser\n\nx\n3,6\n1,8\n2,0\n", "# x\n3.6\n1.8\n2"}) {
        CAPTURE(text);
        CHECK_NOTHROW(CHECK(column(text) == Numbers{3.6, 1.8, 2}));
    }
    CHECK_REFUSED(column("x\n1,5\n2,7\n3,1\n"), "t.csv:2:1: error: \"1,5\" is ambiguous");
    CHECK_REFUSED(column("x\n50\n55,60\n65\n"), "t.csv:3:1: error: \"55,60\" is ambiguous");
    CHECK_REFUSED(column("x\n3,750\n4,200\n"), "ambiguous");
}

TEST_CASE("missing cells keep their rows, and skipping an empty row is noted") {
    CHECK(column("x,y\nNA,1\n,2\nnan,3\n#N/A,4\nNULL,5\n\"\",6\n7,7\n") ==
          Numbers{-1, -1, -1, -1, -1, -1, 7});
    CHECK(column("x\n1\n\"\"\nNA\n2\n") == Numbers{1, -1, -1, 2});
    CHECK(column("x\n1\n\n2\n") == Numbers{1, 2});
    check_mentions(parse_table("x\n1\n\n2\n").notes().at(0), "t.csv:3: skipped empty rows");
    check_mentions(parse_table("Rows,2\nx,y\n1,2\n").notes().at(0), "t.csv:2: skipped the lines above");
    CHECK(parse_table("x\n1\n2\n\n").notes().empty());
    CHECK(parse_table("s,x\n None ,1\nNA,2\nNa,3\n").words(0) == std::vector<std::string>{"None", "", "Na"});
}

TEST_CASE("a table of words alone keeps its first line as the header") {
    for (const std::string text :
         {"home town\nParis\nRome\n", "a,home town\nu,Paris\nv,Rome\n", ",home town\nu,Paris\nv,Rome\n",
          "Visits\n\na;home town\nu;Paris\nv;Rome\n"}) {
        CAPTURE(text);
        const Table table = parse_table(text);
        CHECK(table.words(table.column("home town", "the test")) ==
              std::vector<std::string>{"Paris", "Rome"});
    }
}

TEST_CASE("names match whatever their case, and however their accents are stored") {
    CHECK(folded(" ADÉLIE  Land") == "adélie land");
    CHECK(folded("ADE\u0301LIE") == "ad\u00E9lie");
    CHECK(folded("Maße") != folded("Masse"));
    CHECK(parse_table("x,La\u0308nge\n1,2\n").column("l\u00E4nge", "the test") == 1);
}

TEST_CASE("thousands separators are read only where the file proves them") {
    CHECK(column("x,y\n\"1,234.5\",1\n\"2,000\",2\n3,3\n") == Numbers{1234.5, 2000, 3});
    CHECK(column("x;y\n1.234,5;1\n2.000;2\n1.000.000;3\n") == Numbers{1234.5, 2000, 1e6});
    CHECK(column("x;y\n1 234,5;1\n2\u202F000;2\n3'000;3\n") == Numbers{1234.5, 2000, 3000});
    CHECK(column("x,y\n\"3,750\",39.1\n800,40.2\n") == Numbers{3750, 800});
    CHECK(column("x;y\n3,750;1\n") == Numbers{3.75});
    CHECK(column("x,y\n3.750,1\n") == Numbers{3.75});
    CHECK(column("x;y\n3.750;1.5\n") == Numbers{3.75});
    for (const char* text : {"x,y\n\"3,750\",1\n", "x;y\n3.750;1\n", "x;y\n3.750;1,5\n", "x\ty\n3,750\t1\n",
                             "x;y\n3.750;1\n2,5;2\n"}) {
        CHECK_REFUSED(column(text), "t.csv:2:1: error: \"3");
        CHECK_REFUSED(column(text), "is ambiguous: with a decimal point it is");
    }
    CHECK_REFUSED(column("x;y\n1.5;1\n2,5;2\n"),
                  "t.csv:3:1: error: column \"x\" mixes decimal points and decimal commas");
}

TEST_CASE("anything but a finite number is refused at its cell") {
    for (const std::string cell :
         {"abc", "3.6 min", "12%", "inf", "1e999", "0x10", "1.2.3", "--1", "1 2", "1e", "-", "2024-01-02"}) {
        CHECK_REFUSED(column("y,x\n\"a\nb\",1\n\n2," + cell + "\n"),
                      "t.csv:5:2: error: column \"x\" needs a finite number");
    }
    CHECK_REFUSED(column("x,y\n1,2\n\nx,y\n3,4\n"), "t.csv:4:1");
    CHECK_REFUSED(column("x\nabc\n1\n"), "t.csv:2:1");
    CHECK_REFUSED(column("x,y\nmin,s\n1,2\n"), "t.csv:2:1");
}

TEST_CASE("a file whose rows do not fit its header is refused with the cause") {
    CHECK_REFUSED(parse_table("x,y\n1,2\n3\n5,6\n"),
                  "t.csv:3: error: this row has 1 cell, but the header on line 1 has 2");
    CHECK_REFUSED(parse_table("x,y\n1,2\n3,5,4\n5,6\n7,8\n"), "t.csv:3: error: this row has 3 cells");
    CHECK_REFUSED(parse_table("x,y\n3,6,79\n1,8,54\n"), "decimal comma");
    CHECK_REFUSED(parse_table("x,y\n1,2\n\"3,4\n5,6\n"),
                  "t.csv:3: error: a double quote in this row is never closed");
    CHECK_REFUSED(parse_table("x,y\n1,2\n3\"x,4\n"), "t.csv:3: error: a double quote");
    CHECK_REFUSED(parse_table("id,x\na,2\nb,3\nTotal,5\n"), "t.csv:4:1: error: the last row");
    CHECK_REFUSED(parse_table("id,x\n1,3,6\n2,1,8\n"), "t.csv:2: error: the rows are ambiguous");
    CHECK_REFUSED(parse_table(" \n"), "the file is empty");
    CHECK_REFUSED(parse_table("x,y\n"), "no rows");
    CHECK_REFUSED(parse_table(std::string("\xFF\xFEx\0", 4)), "UTF-16");
    CHECK_REFUSED(parse_table("PK\3\4"), "workbook");
    CHECK_REFUSED(parse_table("s\n\xE9\n").words(0),
                  "t.csv:2:1: error: \"\\xe9\" in column \"s\" is not UTF-8");
    CHECK_REFUSED(parse_table("x" + std::string(300'000, ',')), "past the limits of 300000 columns");
}

TEST_CASE("a missing or repeated column is refused with the cause") {
    CHECK_REFUSED(column("eruptions,y\n1,2\n", "eruption"), R"(did you mean "eruptions"?)");
    CHECK_REFUSED(column("3.6,79\n1.8,54\n"), "no header");
    CHECK_REFUSED(column("Geyser\nx\n1\n"), "\"x\" is on line 2");
    CHECK_REFUSED(column("x,y,x\n1,2,3\n"), "columns 1 and 3 both have it");
    CHECK(column("x,y,y\n1,2,3\n") == Numbers{1});
}

TEST_CASE("columns in memory convert between words and numbers") {
    const Table table =
        Table::from_columns({{"n", {1, NAN}}, {"w", {}, {"2.5", "x"}}, {"i", {0, INFINITY}}}, "data");
    CHECK(table.words(0) == std::vector<std::string>{"1", ""});
    CHECK_REFUSED(table.numbers(1), "column \"w\" at row index 1 needs a finite number");
    CHECK_REFUSED(table.numbers(2), "column \"i\" at row index 1 needs a finite number");
    CHECK_REFUSED(Table::from_columns({{"a", {1}}, {"b", {1, 2}}}, "data"), "same length");
}
