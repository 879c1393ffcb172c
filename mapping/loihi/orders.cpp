#include "mapping/loihi/orders.hpp"

#include <algorithm>
#include <numeric>

namespace sspmap::mapping::loihi {
namespace {

/// An ensemble with more feeds in or out serves many chains, and belongs to none.
constexpr std::size_t most_feeds_in_chain = 12;

/// For each ensemble, the first ensemble of its chain.
std::vector<nef::EnsembleId> chain_heads(const Circuit& circuit) {
    const std::size_t count = circuit.network.ensembles.size();
    std::vector<std::size_t> readers(circuit.network.lines.size() + count);
    for (const Feed& feed : circuit.weights.feeds) {
        ++readers[feed.sender];
    }
    std::vector<nef::EnsembleId> heads(count);
    std::iota(heads.begin(), heads.end(), 0U);
    const auto head_of = [&](nef::EnsembleId ensemble) {
        while (heads[ensemble] != ensemble) {
            heads[ensemble] = heads[heads[ensemble]];
            ensemble = heads[ensemble];
        }
        return ensemble;
    };
    for (nef::EnsembleId to = 0; to < count; ++to) {
        const std::span<const Feed> feeds = circuit.weights.feeds_of(to);
        if (feeds.size() > most_feeds_in_chain) {
            continue;
        }
        for (const Feed& feed : feeds) {
            const std::optional<nef::EnsembleId> from = circuit.senders.ensemble(feed.sender);
            if (from && readers[feed.sender] <= most_feeds_in_chain) {
                const auto [earlier, later] = std::minmax({head_of(*from), head_of(to)});
                heads[later] = earlier;
            }
        }
    }
    for (nef::EnsembleId ensemble = 0; ensemble < count; ++ensemble) {
        heads[ensemble] = head_of(ensemble);
    }
    return heads;
}

template <typename Key>
Order sorted_by(Order order, const Key& key) {
    std::ranges::stable_sort(order, {}, key);
    return order;
}

} // namespace

std::vector<Order> packing_orders(const Circuit& circuit) {
    Order plain(circuit.network.ensembles.size());
    std::iota(plain.begin(), plain.end(), 0U);
    const std::vector<nef::EnsembleId> heads = chain_heads(circuit);
    const auto chain = [&](nef::EnsembleId ensemble) { return heads[ensemble]; };
    // The longest delays go first, because other neurons can fill their last core.
    const auto delay_class = [&](nef::EnsembleId ensemble) {
        return -slots_per_input(circuit.target, circuit.longest_delay_steps[ensemble]);
    };
    std::vector<Order> orders{sorted_by(plain, chain)};
    for (const Order& order : {sorted_by(orders.front(), delay_class), sorted_by(plain, delay_class)}) {
        if (std::ranges::find(orders, order) == orders.end()) {
            orders.push_back(order);
        }
    }
    return orders;
}

} // namespace sspmap::mapping::loihi
