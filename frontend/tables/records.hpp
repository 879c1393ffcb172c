#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/support/error.hpp"

namespace sspmap::frontend {

/// Delimited text cut into trimmed cells, without its empty rows. One buffer holds all the cells.
class Records {
public:
    struct Start {
        std::uint32_t first_cell = 0;
        int line = 0;
        char first_byte = 0;
        bool after_empty_row = false;
    };
    enum class Extent { Sample, Whole };

    /// A run of spaces is one delimiter. Splitting stops at the first fault.
    Records(std::string_view text, char delimiter, Extent extent, const std::string& file);

    [[nodiscard]] const std::optional<UserError>& fault() const { return fault_; }
    [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
    [[nodiscard]] const Start& start(std::size_t record) const { return starts_[record]; }

    [[nodiscard]] std::size_t width(std::size_t record) const {
        return starts_[record + 1].first_cell - starts_[record].first_cell;
    }

    /// Empty past the end of the record.
    [[nodiscard]] std::string_view cell(std::size_t record, std::size_t column) const {
        if (column >= width(record)) {
            return {};
        }
        const std::size_t index = starts_[record].first_cell + column;
        return {text_.data() + offsets_[index], offsets_[index + 1] - offsets_[index]};
    }

    /// The width without any empty cells at the end.
    [[nodiscard]] std::size_t filled_width(std::size_t record) const;

private:
    [[nodiscard]] bool past_limits() const;
    void add_cell(const char* bytes, std::size_t size);
    void end_record();

    char delimiter_;
    std::string text_;
    std::vector<std::uint32_t> offsets_{0};
    std::vector<Start> starts_{{}}; ///< the last is that of the record to come
    std::optional<UserError> fault_;
};

} // namespace sspmap::frontend
