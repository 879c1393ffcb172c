#include "mapping/pack.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

namespace sspmap::mapping {
namespace {

/// The busiest core may have this much more than the mean before evening out is worth more passes.
constexpr double even_enough = 1.1;
constexpr int balancing_passes = 5;

struct Rules {
    bool cuts_to_fill = true;
    double most_work = std::numeric_limits<double>::infinity();
    std::size_t most_cores = std::numeric_limits<std::size_t>::max();
};

struct Filled {
    Packing packing;
    double busiest = 0;
};

/// One pass over the items.
class Filler {
public:
    Filler(CoreBudget& budget, const Rules& rules) : budget_(budget), rules_(rules) { budget_.clear(); }

    /// Nothing if the items take more cores than the rules allow.
    std::optional<Filled> fill(std::span<const Item> items) {
        for (std::uint32_t index = 0; index < items.size(); ++index) {
            add(index, items[index]);
            if (filled_.packing.size() + (core_.empty() ? 0 : 1) > rules_.most_cores) {
                return std::nullopt;
            }
        }
        close_core();
        return std::move(filled_);
    }

private:
    void add(std::uint32_t index, const Item& item) {
        Slice rest{.item = index, .first = 0, .count = item.units};
        const double unit_work = item.work / std::max(item.units, 1U);
        while (rest.count > 0) {
            const std::uint32_t allowed = units_within_work(rest.count, unit_work);
            if (allowed == rest.count && take(rest, unit_work)) {
                return;
            }
            if (core_.empty() || rules_.cuts_to_fill) {
                const Slice head = longest_head({index, rest.first, std::min(allowed, rest.count - 1)});
                if (head.count > 0 && take(head, unit_work)) {
                    rest.first += head.count;
                    rest.count -= head.count;
                } else if (core_.empty()) {
                    budget_.refuse({index, rest.first, 1});
                }
            }
            close_core();
        }
    }

    [[nodiscard]] std::uint32_t units_within_work(std::uint32_t units, double unit_work) const {
        const double room = rules_.most_work - work_;
        if (units * unit_work <= room) {
            return units;
        }
        const double least = core_.empty() ? 1 : 0;
        return static_cast<std::uint32_t>(room > 0 ? std::max(least, std::floor(room / unit_work)) : least);
    }

    Slice longest_head(Slice slice) {
        std::uint32_t fitting = 0;
        for (std::uint32_t most = slice.count; fitting < most;) {
            slice.count = most - (most - fitting) / 2;
            if (budget_.fits(slice)) {
                fitting = slice.count;
            } else {
                most = slice.count - 1;
            }
        }
        slice.count = fitting;
        return slice;
    }

    bool take(const Slice& slice, double unit_work) {
        if (!budget_.try_add(slice)) {
            return false;
        }
        core_.push_back(slice);
        work_ += slice.count * unit_work;
        return true;
    }

    void close_core() {
        if (!core_.empty()) {
            filled_.busiest = std::max(filled_.busiest, work_);
            filled_.packing.push_back(std::exchange(core_, {}));
            work_ = 0;
            budget_.clear();
        }
    }

    CoreBudget& budget_;
    Rules rules_;
    Filled filled_;
    std::vector<Slice> core_;
    double work_ = 0;
};

/// Bisects for the least work per core that takes no more cores.
void even_out(std::span<const Item> items, CoreBudget& budget, Rules rules, Filled& best) {
    double too_little = 0;
    for (const Item& item : items) {
        too_little += item.work / static_cast<double>(rules.most_cores);
    }
    for (int pass = 0; pass < balancing_passes && best.busiest / even_enough > too_little; ++pass) {
        // First the least gain worth having, which is often out of reach, and then nearly the mean.
        const std::array first_guesses{best.busiest / even_enough, std::sqrt(even_enough) * too_little};
        rules.most_work = pass < 2 ? first_guesses.at(pass) : (too_little + best.busiest) / 2;
        std::optional<Filled> trial = Filler(budget, rules).fill(items);
        if (trial && trial->busiest < best.busiest) {
            best = std::move(*trial);
        } else {
            too_little = std::max(too_little, rules.most_work);
        }
    }
}

} // namespace

Packing pack(std::span<const Item> items, CoreBudget& budget) {
    Filled best = *Filler(budget, {}).fill(items);
    if (best.packing.size() > 1) {
        Rules rules{.cuts_to_fill = false, .most_cores = best.packing.size()};
        if (std::optional<Filled> whole = Filler(budget, rules).fill(items)) {
            best = std::move(*whole);
            rules.most_cores = best.packing.size();
        } else {
            rules.cuts_to_fill = true;
        }
        even_out(items, budget, rules, best);
    }
    return std::move(best.packing);
}

std::size_t cores_needed(std::span<const Item> items, CoreBudget& budget) {
    return Filler(budget, {}).fill(items)->packing.size();
}

} // namespace sspmap::mapping
