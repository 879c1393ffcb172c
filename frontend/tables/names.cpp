#include "frontend/tables/names.hpp"

#include <algorithm>

#include "frontend/support/text.hpp"
#include "frontend/tables/table.hpp"

namespace sspmap::frontend {
namespace {

std::string form_of(std::string_view name, std::size_t looseness) {
    if (looseness < 2) {
        return looseness == 0 ? std::string(name) : folded(name);
    }
    std::string loose = folded(name.starts_with("# ") ? name.substr(2) : name);
    std::ranges::replace_if(loose, [](char letter) { return letter == '.' || letter == '_'; }, ' ');
    return loose;
}

} // namespace

std::string folded(std::string_view word) {
    std::string text = lower_case(trimmed(word));
    for (std::size_t at = 0; (at = text.find("\u00A0", at)) != std::string::npos; at += 2) {
        text.replace(at, 2, "  ");
    }
    std::ranges::replace_if(text, [](char letter) { return letter >= '\t' && letter <= '\r'; }, ' ');
    const auto extra_spaces = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
    text.erase(extra_spaces.begin(), extra_spaces.end());
    return text;
}

NameIndex::NameIndex(std::span<const std::string> names) {
    for (std::size_t looseness = 0; looseness < forms_.size(); ++looseness) {
        for (std::size_t position = 0; position < names.size(); ++position) {
            forms_[looseness][form_of(names[position], looseness)].push_back(position);
        }
    }
}

std::span<const std::size_t> NameIndex::find(std::string_view name) const {
    for (std::size_t looseness = 0; looseness < forms_.size(); ++looseness) {
        if (const auto found = forms_[looseness].find(form_of(name, looseness));
            found != forms_[looseness].end()) {
            return found->second;
        }
    }
    return {};
}

} // namespace sspmap::frontend
