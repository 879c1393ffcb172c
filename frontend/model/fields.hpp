#pragma once

#include <span>
#include <string>
#include <vector>

#include "frontend/graph.hpp"
#include "frontend/support/json.hpp"

/// The forms that several fields of a model share.
namespace sspmap::frontend {

/// The items of a list that is not empty, or a lone value as a list of one.
[[nodiscard]] std::vector<JsonValue> one_or_more(const JsonValue& json);

/// The same, with exactly one item for each `thing`.
[[nodiscard]] std::vector<JsonValue> one_for_each(const JsonValue& json, std::size_t count,
                                                  std::string_view thing);

[[nodiscard]] std::vector<std::string> read_strings(const JsonValue& json);

/// A number that is small enough to multiply by a few others.
[[nodiscard]] double read_number(const JsonValue& json);
[[nodiscard]] double read_positive(const JsonValue& json);
[[nodiscard]] double read_within(const JsonValue& json, Interval range);

/// [low, high], with low < high.
[[nodiscard]] Interval read_interval(const JsonValue& json);
/// One of those, or a list of them.
[[nodiscard]] std::vector<Interval> read_intervals(const JsonValue& json);

[[nodiscard]] SpaceId find_space(std::span<const Space> spaces, const std::string& name,
                                 const Location& where);
/// One name or several, with none repeated.
[[nodiscard]] std::vector<SpaceId> read_space_names(const JsonValue& json, std::span<const Space> spaces);

/// A number in the space's range, or one of its symbols.
[[nodiscard]] double read_coordinate(const JsonValue& json, const Space& space);
/// A symbol may be written as a whole number.
[[nodiscard]] std::string read_symbol(const JsonValue& json);

[[nodiscard]] Source read_source(const JsonValue& node);

/// The columns of a `vector` node.
[[nodiscard]] std::vector<std::string> numbered_columns(const std::string& prefix, int count);

} // namespace sspmap::frontend
