#include "frontend/model/fit.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "frontend/algebra/fourier.hpp"
#include "frontend/model/bandwidth.hpp"
#include "frontend/model/fields.hpp"
#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

constexpr double range_margin_length_scales = 3;
constexpr double value_margin = 0.1;
constexpr double bound_margin = 1.1;

struct TableColumn {
    const Table* table = nullptr;
    std::size_t index = 0;
};

/// For each of a node's columns, where the data has it. Queries need not be like the data, so a node that
/// reads them only borrows data columns of the same names.
std::vector<std::vector<TableColumn>>
find_columns(const NodeOutline& node, const std::vector<std::string>& names, std::span<const Table> data) {
    std::vector<std::vector<TableColumn>> found(names.size());
    for (const Table& table : data) {
        if (read_source(node.json) == Source::Data || std::ranges::all_of(names, [&](const auto& name) {
                return table.find_column(name).has_value();
            })) {
            const auto indices =
                table.columns(names, fmt::format("{} {}", op_name(node.op), in_quotes(node.name)));
            for (std::size_t i = 0; i < names.size(); ++i) {
                found[i].push_back({&table, indices[i]});
            }
        }
    }
    return found;
}

std::vector<double> sorted_numbers(const std::vector<TableColumn>& columns) {
    std::vector<double> numbers;
    for (const auto& [table, index] : columns) {
        std::ranges::copy_if(table->numbers(index), std::back_inserter(numbers),
                             [](double cell) { return std::isfinite(cell); });
    }
    std::ranges::sort(numbers);
    return numbers;
}

/// Nothing was fitted. If that is not for want of data, the data is what needs mending.
void refuse_if_empty(const std::vector<TableColumn>& columns, const std::string& subject) {
    if (!columns.empty()) {
        const auto& [table, index] = columns.front();
        throw UserError(table->where(0, index),
                        fmt::format("every cell of column {} is empty or NA, so {} cannot be fitted to it",
                                    in_quotes(table->header()[index]), subject),
                        "check that this is the right file and column");
    }
}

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

void fit_dimensions(Outline& outline, const NodeOutline& node, std::span<const Table> data) {
    const std::string& prefix = node.json.at("columns").string();
    std::int64_t count = 0;
    if (!data.empty() && data[0].unnamed()) {
        count = std::ssize(data[0].header());
    }
    while (!data.empty() && data[0].find_column(prefix + std::to_string(count))) {
        ++count;
    }
    if (count < 3 || count > limits::dimensions) {
        throw UserError(node.json.key_where(),
                        fmt::format("the length of vector {} is not known", in_quotes(node.name)),
                        fmt::format(R"(set "dimensions", or pass --data with 3 to {} columns, from {} on)",
                                    limits::dimensions, in_quotes(prefix + "0")));
    }
    outline.dimensions = static_cast<int>(count);
    outline.fitted.push_back(fmt::format("dimensions {}", count));
}

void fit_bound(Outline& outline, NodeOutline& node, std::span<const Table> data) {
    const auto columns =
        find_columns(node, numbered_columns(node.json.at("columns").string(), *outline.dimensions), data);
    double largest = 0;
    for (std::size_t table = 0; table < columns[0].size(); ++table) {
        std::vector<std::vector<double>> cells;
        cells.reserve(columns.size());
        for (const auto& column : columns) {
            cells.push_back(column[table].table->numbers(column[table].index));
        }
        std::vector<double> vector(cells.size());
        for (std::size_t row = 0; row < cells[0].size(); ++row) {
            std::ranges::transform(cells, vector.begin(), [&](const auto& column) { return column[row]; });
            for (const auto coefficient : to_spectrum(vector)) {
                largest = std::fmax(largest, std::abs(coefficient));
            }
        }
    }
    if (largest > 0) {
        // SSPs have modulus 1 exactly, and need no room to spare.
        node.bound = std::abs(largest - 1) < 1e-6 ? 1 : round_to_figures(largest * bound_margin);
        outline.fitted.push_back(fmt::format("vector {}: bound {:g}", in_quotes(node.name), *node.bound));
    }
}

void fit_value(Outline& outline, NodeOutline& node, std::span<const Table> data) {
    const auto names = read_strings(node.json.at("column"));
    const auto columns = find_columns(node, names, data);
    for (std::size_t i = 0; i < names.size(); ++i) {
        const auto numbers = sorted_numbers(columns[i]);
        if (numbers.empty()) {
            refuse_if_empty(columns[i], "value " + in_quotes(node.name));
            throw UserError(node.json.key_where(),
                            fmt::format("value {} has no range, and no numbers in column {} to fit one from",
                                        in_quotes(node.name), in_quotes(names[i])),
                            R"(give it a "range", or pass --data)");
        }
        const Interval hull{numbers.front(), numbers.back()};
        const double size = hull.width() > 0 ? hull.width() : (hull.low != 0 ? std::abs(hull.low) : 1);
        Interval range = widen(hull, value_margin * size);
        // The margin must not change a sign that sqrt or log relies on.
        range.low = hull.low >= 0 ? std::max(range.low, hull.low / 2) : range.low;
        node.ranges.push_back(range);
        outline.fitted.push_back(fmt::format("value {}: range [{:.15g}, {:.15g}] for {}",
                                             in_quotes(node.name), range.low, range.high,
                                             in_quotes(names[i])));
    }
}

void fit_capacity(Outline& outline, NodeOutline& node, std::span<const Table> data) {
    std::int64_t rows = 0;
    for (const Table& table : data) {
        rows += static_cast<std::int64_t>(table.rows());
    }
    const auto forget = node.json.find("forget");
    if (rows > 0 && (!forget || forget->number() == 0)) {
        node.capacity = rows;
        outline.fitted.push_back(fmt::format("memory {}: capacity {}", in_quotes(node.name), rows));
    }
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

void fit(Outline& outline, std::span<const Table> data) {
    fit_spaces(outline, data);
    for (NodeOutline& node : outline.nodes) {
        if (std::holds_alternative<op::Vector>(node.op) && !outline.dimensions) {
            fit_dimensions(outline, node, data);
        }
        if (std::holds_alternative<op::Vector>(node.op) && !node.json.find("bound")) {
            fit_bound(outline, node, data);
        } else if (std::holds_alternative<op::Value>(node.op) && !node.json.find("range")) {
            fit_value(outline, node, data);
        } else if (std::holds_alternative<op::Memory>(node.op) && !node.json.find("capacity")) {
            fit_capacity(outline, node, data);
        }
    }
}

} // namespace sspmap::frontend
