#include "frontend/tables/records.hpp"

#include <algorithm>

#include <csv.h>
#include <fmt/core.h>

#include "frontend/support/limits.hpp"
#include "frontend/support/text.hpp"

namespace sspmap::frontend {
namespace {

constexpr std::size_t sample_records = 200;
constexpr std::size_t sample_cells = 4 * limits::table_columns;
constexpr std::size_t longest_piece = 65536;

struct Parser : csv_parser {
    explicit Parser(char delimiter) : csv_parser{} {
        csv_init(this, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
        csv_set_delim(this, delimiter);
        csv_set_blk_size(this, longest_piece);
    }
    Parser(const Parser&) = delete;
    Parser& operator=(const Parser&) = delete;
    ~Parser() { csv_free(this); }
};

bool is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/// Up to the end of a line. libcsv counts no lines, so it is fed one at a time.
std::string_view next_piece(std::string_view text) {
    const std::string_view window = text.substr(0, longest_piece);
    const std::size_t end = std::ranges::find_if(window, is_line_end) - window.begin();
    return end == window.size() ? window
                                : text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
}

} // namespace

Records::Records(std::string_view text, char delimiter, Extent extent, const std::string& file)
    : delimiter_(delimiter) {
    const auto on_cell = [](void* bytes, std::size_t size, void* self) {
        static_cast<Records*>(self)->add_cell(static_cast<const char*>(bytes), size);
    };
    const auto on_record = [](int /*terminator*/, void* self) { static_cast<Records*>(self)->end_record(); };
    const auto refuse = [&](const std::string& problem, const std::string& hint) {
        fault_.emplace(Location{file, starts_.back().line}, problem, hint);
    };
    text_.reserve(extent == Extent::Whole ? text.size() : 0);

    Parser parser(delimiter);
    for (int line = 1; !text.empty();) {
        const std::string_view piece = next_piece(text);
        text.remove_prefix(piece.size());
        if (Start& next = starts_.back(); next.line == 0) {
            const std::string_view content = trimmed(piece);
            next.after_empty_row |= content.empty();
            if (!content.empty()) {
                next.line = line;
                next.first_byte = content.front();
            }
        }
        line += is_line_end(piece.back()) ? 1 : 0;
        if (starts_.back().line == 0) {
            continue;
        }
        if (csv_parse(&parser, piece.data(), piece.size(), on_cell, on_record, this) != piece.size()) {
            refuse("a double quote in this row is out of place, or is not closed",
                   R"(put such a cell in quotes and double the quotes inside it, as in "5"" nail")");
            return;
        }
        if (past_limits()) {
            break;
        }
        if (extent == Extent::Sample && (size() >= sample_records || offsets_.size() > sample_cells)) {
            return;
        }
    }
    const bool closed = csv_fini(&parser, on_cell, on_record, this) == 0;
    if (past_limits()) {
        fault_.emplace(Location{file},
                       fmt::format("the table is past the limits of {} columns and {} cells",
                                   limits::table_columns, limits::table_cells),
                       "drop the columns that the model does not read, or split the rows over several files");
    } else if (!closed) {
        refuse("a double quote in this row is never closed", "close it; the file may have been cut short");
    }
}

bool Records::past_limits() const {
    const std::size_t cells = offsets_.size() - 1;
    const std::size_t widest =
        std::max(cells - starts_.back().first_cell, size() > 0 ? width(size() - 1) : 0);
    return widest > limits::table_columns || cells > limits::table_cells;
}

void Records::add_cell(const char* bytes, std::size_t size) {
    const std::string_view cell = trimmed({bytes, size});
    // numpy.savetxt starts its header with "# ".
    const bool comment_mark = cell == "#" && offsets_.size() - 1 == starts_.back().first_cell;
    if (delimiter_ != ' ' || (bytes != nullptr && !comment_mark)) {
        text_ += cell;
        offsets_.push_back(static_cast<std::uint32_t>(text_.size()));
    }
}

void Records::end_record() {
    const Start start = starts_.back();
    const auto cells = static_cast<std::uint32_t>(offsets_.size() - 1);
    // pandas writes a missing cell as "" where the row would otherwise be an empty line.
    const bool one_quoted_cell = cells == start.first_cell + 1 && start.first_byte == '"';
    if (offsets_[start.first_cell] == offsets_.back() && !one_quoted_cell) {
        offsets_.resize(start.first_cell + 1);
        starts_.back() = {.first_cell = start.first_cell, .after_empty_row = true};
    } else {
        starts_.push_back({.first_cell = cells});
    }
}

std::size_t Records::filled_width(std::size_t record) const {
    std::size_t filled = width(record);
    while (filled > 0 && cell(record, filled - 1).empty()) {
        --filled;
    }
    return filled;
}

} // namespace sspmap::frontend
