#include "emulator/loihi/tuned/tally.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "emulator/loihi/tuned/history.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

constexpr std::size_t most_routes_in_word = 12;
/// Each tally has counters for the whole machine, which are summed after it, so more would not pay.
constexpr int most_tallies = 8;
constexpr std::size_t least_words = 128;

/// A table pays while it has no more than this many columns for each charge of a source.
constexpr std::size_t most_columns_per_charge = 32;

void add_mixed_word(std::vector<Tally::Mixed>& all, std::uint32_t index, const Word& word) {
    if (all.empty() || all.back().words == Tally::Mixed::most_words ||
        all.back().first_source + all.back().words * word_lanes != word.first_source ||
        all.back().first_word + all.back().words != index) {
        all.push_back({.first_source = word.first_source, .first_word = index});
    }
    ++all.back().words;
    all.back().sources += word.sources;
}

void add_table(Tally::Mixed& mixed, const Routes& routes) {
    constexpr int digit_bits = 8;
    struct Seen {
        Ticks divisor = 0;
        Ticks largest = 0;
        std::size_t first_column = 0;
    };
    std::map<std::uint32_t, Seen> counters;
    // A route has one charge for each counter, but for the host's count of messages.
    const auto for_each_charge = [&](const auto& visit) {
        std::vector<Charge> charges;
        for (std::uint32_t lane = 0; lane < mixed.sources; ++lane) {
            const auto own = routes.of(mixed.first_source + lane).charges;
            charges.assign(own.begin(), own.end());
            std::ranges::sort(charges, {}, &Charge::counter);
            for (std::size_t at = 0; at < charges.size(); ++at) {
                if (at + 1 < charges.size() && charges[at + 1].counter == charges[at].counter) {
                    charges[at + 1].ticks += charges[at].ticks;
                } else if (charges[at].ticks > 0) {
                    visit(lane, counters[charges[at].counter], charges[at].ticks);
                }
            }
        }
    };
    std::size_t charges = 0;
    for_each_charge([&](std::uint32_t /*lane*/, Seen& seen, Ticks ticks) {
        seen.divisor =
            seen.divisor != 0 && ticks % seen.divisor == 0 ? seen.divisor : std::gcd(seen.divisor, ticks);
        seen.largest = std::max(seen.largest, ticks);
        ++charges;
    });
    std::vector<Tally::Mixed::Column> columns;
    for (auto& [counter, seen] : counters) {
        seen.first_column = columns.size();
        for (std::uint64_t unit = seen.divisor; unit <= seen.largest; unit <<= digit_bits) {
            columns.push_back({counter, static_cast<Ticks>(unit)});
        }
    }
    constexpr std::size_t step = Tally::Mixed::column_step;
    columns.resize((columns.size() + step - 1) / step * step);
    if (columns.size() * mixed.sources > most_columns_per_charge * charges) {
        return;
    }
    mixed.table.resize(mixed.sources * columns.size());
    for_each_charge([&](std::uint32_t lane, const Seen& seen, Ticks ticks) {
        std::uint8_t* digit = &mixed.table[lane * columns.size() + seen.first_column];
        for (Ticks left = ticks / seen.divisor; left != 0; left >>= digit_bits) {
            *digit++ = static_cast<std::uint8_t>(left);
        }
    });
    mixed.columns = std::move(columns);
}

void add_word(Tally& tally, std::uint32_t index, const Word& word, const Routes& routes) {
    const std::size_t first = tally.members.size();
    std::size_t charges = 0;
    for (std::uint32_t lane = 0; lane < word.sources; ++lane) {
        const std::uint32_t route = routes.id_of(word.first_source + lane);
        auto known = std::find_if(tally.members.begin() + first, tally.members.end(),
                                  [&](const Tally::Members& members) { return members.route == route; });
        if (known == tally.members.end()) {
            known = tally.members.insert(known, {route, index});
            charges += routes.all()[route].charges.size();
        }
        known->mask |= bit_of(lane);
    }
    tally.step_ns +=
        0.5 * static_cast<double>(tally.members.size() - first) + 0.05 * static_cast<double>(charges);
    if (tally.members.size() - first > most_routes_in_word) {
        tally.members.resize(first);
        add_mixed_word(tally.mixed, index, word);
    }
}

} // namespace

std::vector<Tally> make_tallies(const Layout& layout, const Routes& routes, int threads) {
    const std::size_t words_each =
        std::max(least_words, layout.words.size() / std::min(threads, most_tallies));
    std::vector<Tally> tallies(1);
    std::uint32_t word = 0;
    // A route belongs to the host or to one core, so a tally may end where those do.
    for (const std::uint32_t end : layout.first_words) {
        if (word > words_each * tallies.size()) {
            tallies.emplace_back();
        }
        for (; word < end; ++word) {
            add_word(tallies.back(), word, layout.words[word], routes);
        }
    }
    for (Tally& tally : tallies) {
        std::ranges::stable_sort(tally.members, {}, &Tally::Members::route);
        for (Tally::Mixed& mixed : tally.mixed) {
            add_table(mixed, routes);
        }
        tally.ticks.resize(routes.idle_ticks().size() * Batch::longest);
    }
    return tallies;
}

} // namespace sspmap::emulator::loihi::tuned
