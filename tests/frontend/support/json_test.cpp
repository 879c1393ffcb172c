#include "frontend/support/json.hpp"

#include "tests/frontend/support/refusal.hpp"

using namespace sspmap;

namespace {

JsonValue parse(const std::string& text) {
    return JsonValue::parse(text, "m.json");
}

} // namespace

TEST_CASE("keys and values know their line and column, whatever the line ends and comments") {
    for (const std::string end : {"\n", "\r\n", "\r"}) {
        std::string text = "\uFEFF";
        for (const char* line :
             {R"({ // "a": [)", R"(  "é": 12, /* 3, */ "b":[1.5/**/,true,)", R"(-3], "c": {"d": null}})"}) {
            text += line + end;
        }
        const JsonValue root = parse(text);
        CHECK(to_string(root.where()) == "m.json:1:1");
        CHECK(to_string(root.at("é").key_where()) == "m.json:2:3");
        CHECK(to_string(root.at("é").where()) == "m.json:2:8");
        CHECK(to_string(root.at("b").key_where()) == "m.json:2:21");
        const auto items = root.at("b").items();
        CHECK(to_string(items.at(1).where()) == "m.json:2:34");
        CHECK(to_string(items.at(2).where()) == "m.json:3:1");
        CHECK(to_string(root.at("c").at("d").where()) == "m.json:3:17");
    }
}

TEST_CASE("members keep the order written, and are found by key") {
    const JsonValue root = parse(R"({"z": 1, "": 2, "a": {"z": 3}})");
    std::string keys;
    for (const JsonValue& member : root.members()) {
        keys += member.key() + "|";
    }
    CHECK(keys == "z||a|");
    CHECK(root.at("").number() == 2);
    CHECK(root.at("a").at("z").number() == 3);
    CHECK_FALSE(root.find("b"));
    CHECK_REFUSED(root.at("a").at("op"), R"(m.json:1:22: error: "a" has no "op")");
}

TEST_CASE("a repeated key is refused with both its places") {
    const std::string text = "{\"a\": 1,\n \"b\": 2,\n \"\\u0061\": 3}";
    CHECK_REFUSED(parse(text), R"(m.json:3:2: error: the key "a" is repeated)");
    CHECK_REFUSED(parse(text), "also on line 1");
}

TEST_CASE("no number is converted silently") {
    CHECK(parse("1e3").integer(0, 1000) == 1000);
    CHECK(parse("9007199254740993").integer(0, INT64_MAX) == 9007199254740993);
    for (const char* text : {"2.7", "-1", "11", "\"3\"", "true", "18446744073709551615", "1e300"}) {
        CHECK_REFUSED(parse(text).integer(0, 10), "must be a whole number from 0 to 10");
    }
    CHECK_REFUSED(parse("18446744073709551615").integer(INT64_MIN, INT64_MAX), "whole number");
    CHECK_REFUSED(parse("1e999"), "overflow");
    CHECK_REFUSED(parse("null").number(), "must be a number, but it is null");
    CHECK_REFUSED(parse("1").boolean(), "true or false");
}

TEST_CASE("a misspelt key or choice gets a suggestion") {
    CHECK_REFUSED(parse(R"({"lenght_scale": 1})").allow_only({"range", "length_scale"}),
                  R"(did you mean "length_scale"?)");
    CHECK(parse(R"("sinc")").choice({"gaussian", "sinc"}) == 1);
    CHECK_REFUSED(parse(R"("Gauss")").choice({"gaussian", "sinc"}), R"(did you mean "gaussian"?)");
    CHECK(suggest("z", {"x", "y"}) == R"(the choices are "x", "y")");
}

TEST_CASE("syntax errors name their place and cause") {
    CHECK_REFUSED(parse("{\"a\": 1,\n}"), "m.json:2:1");
    CHECK_REFUSED(parse("[1, 2,]"), "remove the comma");
    CHECK_REFUSED(parse("{\"a\": 1\n  \"b\": 2}"), "m.json:2:3");
    CHECK_REFUSED(parse("{'a': 1}"), "double quotes");
    CHECK_REFUSED(parse("{\"a\": [1"), "ends early");
    CHECK_REFUSED(parse(""), "ends early");
    CHECK_REFUSED(parse(std::string("{}\0x", 4)), "not UTF-8");
    CHECK_REFUSED(parse("\"\xE9\""), "UTF-8");
}

TEST_CASE("nesting is refused just past its limit") {
    CHECK(parse(std::string(64, '[') + std::string(64, ']')).is_array());
    CHECK_REFUSED(parse(std::string(1'000'000, '[')), "m.json:1:65: error: brackets nest more than 64 deep");
}

TEST_CASE("control characters in a user's text do not reach the terminal") {
    CHECK_REFUSED(parse(R"({"\u001b[2J": 1})").allow_only({"a"}), R"(unknown key "\x1b[2J")");
}
