#include "emulator/loihi/tuned/tally.hpp"

#include <algorithm>

#include "emulator/loihi/tuned/history.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

constexpr std::size_t most_routes_in_word = 24;
/// Each tally has counters for the whole machine, which are summed after it, so more would not pay.
constexpr int most_tallies = 8;
constexpr std::size_t least_words = 128;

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
        tally.mixed_words.push_back(index);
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
        tally.ticks.resize(routes.idle_ticks().size() * Batch::longest);
    }
    return tallies;
}

} // namespace sspmap::emulator::loihi::tuned
