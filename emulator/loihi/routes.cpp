#include "emulator/loihi/routes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "backends/loihi/line_encoder.hpp"

namespace sspmap::emulator::loihi {
namespace {

using namespace backends::loihi;

/// How many of the latest routes a source is compared with. Sharing more would only save a little memory.
constexpr std::size_t routes_compared = 8;

/// Calls `visit(source, reach)` for the fixed synapses of one core.
template <typename Visit>
void for_each_fixed_reach(const Core& core, std::uint32_t index, Visit& visit) {
    const std::size_t size = core.neurons.size();
    std::vector<std::uint32_t> owner_ends(size);
    for (std::size_t neuron = size; neuron-- > 0;) {
        const bool same = neuron + 1 < size && core.neurons[neuron].owner == core.neurons[neuron + 1].owner;
        owner_ends[neuron] = same ? owner_ends[neuron + 1] : neuron + 1;
    }
    for (std::size_t axon = 0; axon < core.axon_sources.size(); ++axon) {
        Reach reach{.core = index, .owner = size == 0 ? 0 : core.neurons[0].owner};
        for (auto at = core.axon_first_runs[axon]; at < core.axon_first_runs[axon + 1]; ++at) {
            const std::uint32_t end = core.runs[at].first_neuron + core.runs[at].length;
            for (std::uint32_t first = core.runs[at].first_neuron; first < end; first = owner_ends[first]) {
                if (reach.owner != core.neurons[first].owner && reach.synapses > 0) {
                    visit(core.axon_sources[axon], reach);
                    reach.synapses = 0;
                }
                reach.owner = core.neurons[first].owner;
                reach.synapses += std::min(end, owner_ends[first]) - first;
            }
        }
        visit(core.axon_sources[axon], reach);
    }
}

/// The learned synapses by core. A teacher reaches each neuron that it teaches through one synapse.
std::vector<std::vector<std::pair<SourceId, Reach>>>
learned_reaches(const Image& image, std::span<const SourceId> first_sources) {
    std::vector<std::vector<std::pair<SourceId, Reach>>> by_core(image.cores.size());
    for (const LearnedBlock& block : image.learned) {
        std::vector<Reach> posts;
        for (const LearnedBlock::Post& post : block.post) {
            const std::uint32_t core =
                std::ranges::upper_bound(first_sources, post.neuron) - first_sources.begin() - 1;
            const std::uint32_t owner = image.cores[core].neurons[post.neuron - first_sources[core]].owner;
            if (posts.empty() || posts.back().core != core || posts.back().owner != owner) {
                posts.push_back({core, owner});
            }
            ++posts.back().synapses;
            ++posts.back().learned_synapses;
            for (const SourceId teacher : {post.up, post.down}) {
                if (teacher != no_source) {
                    by_core[core].emplace_back(teacher, Reach{core, owner, 1});
                }
            }
        }
        for (const Reach& reach : posts) {
            for (const SourceId pre : block.pre) {
                by_core[reach.core].emplace_back(pre, reach);
            }
        }
    }
    return by_core;
}

/// What each source reaches: source s has `reaches` from `firsts[s]` up to `firsts[s + 1]`.
struct ReachesBySource {
    std::vector<std::uint32_t> firsts;
    std::vector<Reach> reaches;

    ReachesBySource(const Image& image, std::span<const SourceId> first_sources)
        : firsts(first_sources.back() + 2) {
        const auto learned = learned_reaches(image, first_sources);
        // A neuron sends to cores in the order of their addresses, and the queues depend on that order.
        std::vector<std::uint32_t> by_address(image.cores.size());
        std::iota(by_address.begin(), by_address.end(), 0U);
        std::ranges::stable_sort(by_address, {}, [&](std::uint32_t core) {
            const CorePlace& place = image.cores[core].place;
            return std::tie(place.chip, place.tile, place.slot);
        });
        const auto for_each_reach = [&](auto visit) {
            for (const std::uint32_t core : by_address) {
                for_each_fixed_reach(image.cores[core], core, visit);
                for (const auto& [source, reach] : learned[core]) {
                    visit(source, reach);
                }
            }
        };
        for_each_reach([&](SourceId source, const Reach&) { ++firsts[source + 2]; });
        std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
        reaches.resize(firsts.back());
        for_each_reach([&](SourceId source, const Reach& reach) { reaches[firsts[source + 1]++] = reach; });
    }

    [[nodiscard]] std::span<const Reach> of(SourceId source) const {
        return {reaches.data() + firsts[source], reaches.data() + firsts[source + 1]};
    }
};

bool same_route(const Route& a, const Route& b) {
    return a.core == b.core && a.owner == b.owner && a.to_host == b.to_host &&
           std::ranges::equal(a.reaches, b.reaches);
}

void append_charges(const Route& route, std::uint32_t host, const Costs& costs,
                    std::vector<Charge>& charges) {
    const auto counter = [](std::size_t core, Pipeline pipeline) -> std::uint32_t {
        return core * Pipelines + pipeline;
    };

    const bool from_host = route.core == Route::from_host;
    Ticks sending = costs.spike.ticks;
    const Reach* previous = nullptr;
    for (const Reach& reach : route.reaches) {
        if (previous == nullptr || previous->core != reach.core) {
            sending += costs.message_out.ticks;
            if (from_host) {
                charges.push_back({counter(host, HostSending), 1});
            }
            charges.push_back(
                {counter(reach.core, from_host ? HostReceiving : Receiving), costs.message_in.ticks});
        }
        charges.back().ticks +=
            reach.synapses * costs.synapse.ticks + reach.learned_synapses * costs.weight_update.ticks;
        previous = &reach;
    }
    if (!from_host) {
        charges.push_back({counter(route.core, Sending), sending});
    }
    if (route.to_host) {
        charges.push_back({counter(route.core, HostSending), costs.message_out.ticks});
        charges.push_back({counter(host, HostReceiving), 1});
    }
}

} // namespace

Routes::Routes(const Image& image, const Costs& costs) : first_sources_{count_host_sources(image)} {

    for (const Core& core : image.cores) {
        first_sources_.push_back(first_sources_.back() + core.neurons.size());
        idle_ticks_.resize(idle_ticks_.size() + Pipelines);
        idle_ticks_[idle_ticks_.size() - Pipelines + Sending] =
            core.neurons.size() * costs.neuron_update.ticks;
    }
    idle_ticks_.resize(idle_ticks_.size() + Pipelines);
    share_routes(image);
    add_charges(costs);
}

void Routes::share_routes(const Image& image) {
    const ReachesBySource by_source(image, first_sources_);
    std::vector<bool> probed(first_sources_.back());
    for (const SourceId neuron : image.probes.neurons) {
        probed[neuron] = true;
    }
    std::size_t kept_reaches = 0;
    ids_.reserve(first_sources_.back());
    const auto add_source = [&](std::uint32_t core, std::uint32_t owner) {
        const SourceId source = ids_.size();
        const Route route{core, owner, core != Route::from_host && probed[source], by_source.of(source)};
        const auto latest = routes_.rbegin() + std::min(routes_.size(), routes_compared);
        const auto found = std::find_if(routes_.rbegin(), latest,
                                        [&](const Route& other) { return same_route(route, other); });
        if (found != latest) {
            ids_.push_back(routes_.rend() - found - 1);
            return;
        }
        ids_.push_back(routes_.size());
        routes_.push_back(route);
        kept_reaches += route.reaches.size();
    };
    while (ids_.size() < first_sources_.front()) {
        add_source(Route::from_host, 0);
    }
    for (std::uint32_t core = 0; core < image.cores.size(); ++core) {
        for (const Neuron& neuron : image.cores[core].neurons) {
            add_source(core, neuron.owner);
        }
    }
    reaches_.reserve(kept_reaches);
    for (Route& route : routes_) {
        route.reaches = {reaches_.insert(reaches_.end(), route.reaches.begin(), route.reaches.end()),
                         route.reaches.size()};
    }
}

void Routes::add_charges(const Costs& costs) {
    std::vector<std::size_t> firsts{0};
    charges_.reserve(reaches_.size() + routes_.size());
    for (const Route& route : routes_) {
        append_charges(route, cores(), costs, charges_);
        firsts.push_back(charges_.size());
    }
    for (std::size_t id = 0; id < routes_.size(); ++id) {
        routes_[id].charges = std::span(charges_).subspan(firsts[id], firsts[id + 1] - firsts[id]);
    }
}

} // namespace sspmap::emulator::loihi
