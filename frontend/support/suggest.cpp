#include <algorithm>

#include <fmt/core.h>

#include "frontend/support/json.hpp"
#include "frontend/support/text.hpp"

namespace sspmap {
namespace {

constexpr std::size_t longest_compared = 64;
constexpr std::size_t most_listed = 24;

/// Edit distance, in which swapping two neighbours is one edit.
std::size_t edits_between(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> last(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
        older.swap(last);
        last.swap(row);
    }
    return last.back();
}

const std::string* nearest(std::string_view written, const std::vector<std::string>& known) {
    const std::string wanted = lower_case(written.substr(0, longest_compared));
    const std::string* best = nullptr;
    const std::string* longer = nullptr;
    std::size_t least = (wanted.size() + 1) / 3 + 1;
    for (const std::string& name : known) {
        const std::string candidate = lower_case(std::string_view(name).substr(0, longest_compared));
        if (const std::size_t edits = edits_between(wanted, candidate); edits < least) {
            least = edits;
            best = &name;
        }
        if (longer == nullptr && wanted.size() >= 3 && candidate.starts_with(wanted)) {
            longer = &name;
        }
    }
    return best != nullptr ? best : longer;
}

} // namespace

std::string suggest(std::string_view written, const std::vector<std::string>& known) {
    if (known.empty()) {
        return "there are none to choose from";
    }
    if (const std::string* name = nearest(written, known)) {
        return fmt::format("did you mean {}?", in_quotes(*name));
    }
    std::string list = known.size() == 1 ? "the only choice is " : "the choices are ";
    for (std::size_t i = 0; i < std::min(known.size(), most_listed); ++i) {
        list += (i == 0 ? "" : ", ") + in_quotes(known[i]);
    }
    return known.size() > most_listed ? fmt::format("{} and {} more", list, known.size() - most_listed)
                                      : list;
}

} // namespace sspmap
