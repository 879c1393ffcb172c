#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "frontend/model/bandwidth.hpp"
#include "frontend/model/fields.hpp"
#include "frontend/model/fit.hpp"
#include "frontend/model/fit_columns.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

constexpr double range_margin_length_scales = 3;

/// What the data and the model's constants show of one space.
struct Evidence {
    bool used = false;
    std::vector<TableColumn> columns;
    std::vector<TableColumn> query_columns;
    std::vector<JsonValue> constants;
};

bool is_complete(const Space& space) {
    return space.discrete() || (space.range.width() > 0 && space.length_scale > 0);
}

void gather(const NodeOutline& node, const Outline& outline, std::span<const Table> data,
            std::vector<Evidence>& evidence) {
    for (const char* key : {"over", "keep"}) {
        for (const SpaceId space : node.json.find(key) ? read_space_names(node.json.at(key), outline.spaces)
                                                       : std::vector<SpaceId>{}) {
            evidence[space].used = true;
        }
    }
    for (const JsonValue& side :
         node.json.find("box") ? node.json.at("box").members() : std::vector<JsonValue>{}) {
        evidence[find_space(outline.spaces, side.key(), side.key_where())].used = true;
    }
    if (!node.json.find("space")) {
        return;
    }
    const auto spaces = read_space_names(node.json.at("space"), outline.spaces);
    std::vector<std::vector<TableColumn>> columns(spaces.size());
    if (std::holds_alternative<op::Input>(node.op) &&
        !std::ranges::all_of(spaces, [&](SpaceId space) { return is_complete(outline.spaces[space]); })) {
        static_cast<void>(one_for_each(node.json.at("column"), spaces.size(), "space"));
        columns = find_columns(node, read_strings(node.json.at("column")), data);
    }
    for (std::size_t i = 0; i < spaces.size(); ++i) {
        Evidence& seen = evidence[spaces[i]];
        seen.used = true;
        std::ranges::copy(
            columns[i],
            std::back_inserter(read_source(node.json) == Source::Data ? seen.columns : seen.query_columns));
        if (std::holds_alternative<op::Constant>(node.op)) {
            seen.constants.push_back(one_for_each(node.json.at("value"), spaces.size(), "space")[i]);
        }
    }
}

/// A space with no fields holds symbols if most of its cells are words. Otherwise a stray word is an error.
bool holds_symbols(const JsonValue& written, const Evidence& seen) {
    if (!written.members().empty()) {
        return written.find("symbols").has_value();
    }
    std::ptrdiff_t lead = std::ranges::count_if(seen.constants, &JsonValue::is_string);
    for (const auto& [table, index] : seen.columns) {
        for (const std::string& word : table->words(index)) {
            if (!word.empty()) {
                lead += word.find_first_not_of("0123456789+-.,eE") == std::string::npos &&
                                word.find_first_of("0123456789") != std::string::npos
                            ? -1
                            : 1;
            }
        }
    }
    return lead > 0;
}

void fit_symbols(Space& space, const Evidence& seen, std::vector<std::string>& lines) {
    std::map<std::string, std::string> symbols;
    const auto add = [&](const std::string& word) {
        if (std::string key = folded(word); !key.empty()) {
            symbols.try_emplace(std::move(key), word);
        }
        if (std::ssize(symbols) > limits::symbols) {
            throw UserError(space.where,
                            fmt::format("the data has more than {} symbols for space {}", limits::symbols,
                                        in_quotes(space.name)),
                            "check that its column holds categories");
        }
    };
    for (const auto& [table, index] : seen.columns) {
        std::ranges::for_each(table->words(index), add);
    }
    for (const JsonValue& constant : seen.constants) {
        add(read_symbol(constant));
    }
    if (symbols.empty()) {
        refuse_if_empty(seen.columns, "space " + in_quotes(space.name));
        throw UserError(
            space.where,
            fmt::format("space {} has no symbols, and no data to fit them from", in_quotes(space.name)),
            R"(list its "symbols", or pass --data)");
    }
    std::string list;
    for (const auto& [key, symbol] : symbols) {
        space.symbols.push_back(symbol);
        list += (list.empty() ? "" : ", ") + in_quotes(symbol);
    }
    lines.push_back(
        fmt::format("space {}: {} symbols, {}", in_quotes(space.name), symbols.size(), printable(list, 120)));
}

void fit_axis(Space& space, const Evidence& seen, std::size_t joint_axes, std::vector<std::string>& lines) {
    const auto numbers = sorted_numbers(seen.columns);
    if (numbers.empty()) {
        refuse_if_empty(seen.columns, "space " + in_quotes(space.name));
        return;
    }
    if (space.length_scale == 0) {
        space.length_scale = fit_length_scale(space, numbers, joint_axes);
        lines.push_back(
            fmt::format("space {}: length_scale {:g}", in_quotes(space.name), space.length_scale));
    }
    if (space.range.width() == 0) {
        Interval hull{numbers.front(), numbers.back()};
        for (const JsonValue& constant : seen.constants) {
            hull = {std::min(hull.low, read_number(constant)), std::max(hull.high, read_number(constant))};
        }
        space.range = widen(hull, range_margin_length_scales * space.length_scale);
        lines.push_back(fmt::format("space {}: range [{:.15g}, {:.15g}]", in_quotes(space.name),
                                    space.range.low, space.range.high));
    }
}

/// For each space, the most numeric axes that share a vector with it.
std::vector<std::size_t> joint_axes(const Outline& outline) {
    std::vector<std::size_t> most(outline.spaces.size(), 1);
    std::vector<std::set<SpaceId>> carried;
    for (const NodeOutline& node : outline.nodes) {
        std::set<SpaceId> spaces;
        if (const auto names = node.json.find("space")) {
            std::ranges::copy_if(read_space_names(*names, outline.spaces),
                                 std::inserter(spaces, spaces.end()),
                                 [&](SpaceId space) { return !outline.spaces[space].discrete(); });
        } else if (node.json.find("expr") == std::nullopt) {
            for (const NodeId operand : node.operands) {
                spaces.insert(carried[operand].begin(), carried[operand].end());
            }
        }
        for (const SpaceId space : spaces) {
            most[space] = std::max(most[space], spaces.size());
        }
        carried.push_back(std::move(spaces));
    }
    return most;
}

} // namespace

void require_usable(const Space& space) {
    if (!is_complete(space)) {
        const char* key = space.range.width() > 0 ? "length_scale" : "range";
        throw UserError(
            space.where,
            fmt::format("space {} has no {}, and no data to fit one from", in_quotes(space.name), key),
            fmt::format(R"(give it a "{}", or pass --data)", key));
    }
    const double furthest = std::max(-space.range.low, space.range.high);
    if (!space.discrete() && !(furthest < 1e12 * std::min(space.length_scale, space.range.width()) &&
                               furthest < 1e50 && space.length_scale > 1e-50)) {
        throw UserError(
            space.where,
            fmt::format("space {} cannot resolve a length scale of {:g} in the range [{:g}, {:g}]",
                        in_quotes(space.name), space.length_scale, space.range.low, space.range.high),
            "use a longer length scale, or move or rescale the numbers");
    }
}

void fit_spaces(Outline& outline, std::span<const Table> data) {
    std::vector<Evidence> evidence(outline.spaces.size());
    for (const NodeOutline& node : outline.nodes) {
        gather(node, outline, data, evidence);
    }
    for (SpaceId id = 0; id < evidence.size(); ++id) {
        Space& space = outline.spaces[id];
        Evidence& seen = evidence[id];
        if (seen.columns.empty()) {
            seen.columns = seen.query_columns;
        }
        if (is_complete(space)) {
            continue;
        }
        if (!seen.used) {
            space.range = {0, 1};
            space.length_scale = 1;
        } else if (holds_symbols(outline.json.at("spaces").at(space.name), seen)) {
            fit_symbols(space, seen, outline.fitted);
        }
    }
    const auto axes = joint_axes(outline);
    for (SpaceId id = 0; id < evidence.size(); ++id) {
        if (!is_complete(outline.spaces[id])) {
            fit_axis(outline.spaces[id], evidence[id], axes[id], outline.fitted);
        }
        require_usable(outline.spaces[id]);
    }
}

} // namespace sspmap::frontend
