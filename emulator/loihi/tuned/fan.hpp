#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// The sources in one word that a reader takes at one delay.
struct Feed {
    Bits mask = 0;
    std::uint32_t word = 0;
    std::uint32_t graded_index = 0;
    std::uint32_t row_of_lane_0 = 0; ///< modulo 2^32: rows start at the first lane in the mask
    std::uint32_t steps_back = 0;
};

/// Adds a weight to the sum in one lane, or a vector of weights to the sums from that lane on.
struct Addition {
    Lane target = 0;
    std::uint32_t weight = 0; ///< the weight modulo 2^32, or the place of the vector among the weights
};

/// What the messages from some sources do to one reader: a row of additions for each source and delay.
struct Fan {
    std::vector<Feed> plain_feeds;
    std::vector<Feed> graded_feeds;
    std::vector<std::uint32_t> first_items; ///< of each row, and then the number of items
    std::vector<Addition> items;
    bool long_rows = false; ///< more than a few items is usual
};

/// Sorts items into fans, in linear time.
class FanBuilder {
public:
    explicit FanBuilder(const Layout& layout) : layout_(layout), latest_feeds_(layout.words.size(), none) {}

    void add(Lane source, std::uint32_t steps_back, const Addition& item) {
        const std::uint32_t feed = feed_for(source / word_lanes, steps_back);
        feeds_[feed].mask |= bit_of(source);
        entries_.push_back({feed, source % word_lanes, item});
    }

    /// Returns all that was added, and starts afresh.
    Fan take() {
        Fan fan;
        std::uint32_t rows = 0;
        std::size_t senders = 0;
        for (Feed& feed : feeds_) {
            feed.row_of_lane_0 = rows - std::countr_zero(feed.mask);
            rows = feed.row_of_lane_0 + std::bit_width(feed.mask);
            (feed.graded_index == Word::plain ? fan.plain_feeds : fan.graded_feeds).push_back(feed);
            senders += std::popcount(feed.mask);
            latest_feeds_[feed.word] = none;
        }
        const auto row_of = [&](const Entry& entry) { return feeds_[entry.feed].row_of_lane_0 + entry.lane; };
        fan.first_items.resize(rows + 2);
        for (const Entry& entry : entries_) {
            ++fan.first_items[row_of(entry) + 2];
        }
        std::partial_sum(fan.first_items.begin(), fan.first_items.end(), fan.first_items.begin());
        fan.items.resize(entries_.size());
        fan.long_rows = entries_.size() > 3 * senders;
        for (const Entry& entry : entries_) {
            fan.items[fan.first_items[row_of(entry) + 1]++] = entry.item;
        }
        fan.first_items.pop_back();
        feeds_.clear();
        earlier_feeds_.clear();
        entries_.clear();
        return fan;
    }

private:
    static constexpr std::uint32_t none = ~0U;

    struct Entry {
        std::uint32_t feed = 0;
        std::uint32_t lane = 0;
        Addition item;
    };

    std::uint32_t feed_for(std::uint32_t word, std::uint32_t steps_back) {
        for (std::uint32_t feed = latest_feeds_[word]; feed != none; feed = earlier_feeds_[feed]) {
            if (feeds_[feed].steps_back == steps_back) {
                return feed;
            }
        }
        earlier_feeds_.push_back(latest_feeds_[word]);
        feeds_.push_back(
            {.word = word, .graded_index = layout_.words[word].graded_index, .steps_back = steps_back});
        return latest_feeds_[word] = feeds_.size() - 1;
    }

    const Layout& layout_;
    std::vector<Feed> feeds_;
    std::vector<std::uint32_t> latest_feeds_;  ///< by word
    std::vector<std::uint32_t> earlier_feeds_; ///< by feed: the one before it from the same word
    std::vector<Entry> entries_;
};

} // namespace sspmap::emulator::loihi::tuned
