#include "emulator/loihi/tuned/partition.hpp"

#include <algorithm>
#include <utility>

namespace sspmap::emulator::loihi::tuned {
namespace {

constexpr std::size_t neurons_in_cache = 1024;
/// Threads meet after every step of a shared part, which takes some microseconds.
constexpr double least_share_ns = 15000;

using Cores = std::vector<std::uint32_t>;

struct CoreGraph {
    std::vector<Cores> readers;
    std::vector<Cores> writers;
    std::vector<double> step_ns;

    explicit CoreGraph(const Routes& routes) : readers(routes.cores()), writers(routes.cores()) {
        for (std::uint32_t core = 0; core < routes.cores(); ++core) {
            step_ns.push_back(0.5 * routes.neurons(core));
        }
        std::vector<std::uint32_t> sources(routes.all().size());
        for (SourceId source = 0; source < routes.first_source(routes.cores()); ++source) {
            ++sources[routes.id_of(source)];
        }
        for (std::size_t id = 0; id < sources.size(); ++id) {
            const Route& route = routes.all()[id];
            for (const Reach& reach : route.reaches) {
                step_ns[reach.core] += sources[id] * (0.15 + 0.01 * reach.synapses);
                Cores& known = writers[reach.core];
                // Routes come core by core, so a repeated edge is the latest one.
                if (route.core != Route::from_host && (known.empty() || known.back() != route.core)) {
                    known.push_back(route.core);
                    readers[route.core].push_back(reach.core);
                }
            }
        }
    }
};

/// Appends the unseen cores that `root` leads to, each after all that it leads to.
void search(const std::vector<Cores>& edges, std::uint32_t root, std::vector<bool>& seen, Cores& finished) {
    if (seen[root]) {
        return;
    }
    seen[root] = true;
    std::vector<std::pair<std::uint32_t, std::size_t>> path{{root, 0}};
    while (!path.empty()) {
        auto& [core, next] = path.back();
        if (next == edges[core].size()) {
            finished.push_back(core);
            path.pop_back();
        } else if (const std::uint32_t other = edges[core][next++]; !seen[other]) {
            seen[other] = true;
            path.emplace_back(other, 0);
        }
    }
}

/// The strongly connected components by Kosaraju's method, each at the depth of its longest chain of writers.
std::vector<std::vector<Cores>> loops_by_depth(const CoreGraph& graph) {
    const std::size_t cores = graph.readers.size();
    Cores order;
    std::vector<bool> seen(cores);
    for (std::uint32_t core = cores; core-- > 0;) {
        search(graph.readers, core, seen, order);
    }
    seen.assign(cores, false);
    std::vector<std::size_t> depths_after(cores);
    std::vector<std::vector<Cores>> by_depth;
    for (auto root = order.rbegin(); root != order.rend(); ++root) {
        Cores loop;
        search(graph.writers, *root, seen, loop);
        if (loop.empty()) {
            continue;
        }
        std::size_t depth = 0;
        for (const std::uint32_t core : loop) {
            for (const std::uint32_t writer : graph.writers[core]) {
                depth = std::max(depth, depths_after[writer]);
            }
        }
        for (const std::uint32_t core : loop) {
            depths_after[core] = depth + 1;
        }
        std::ranges::sort(loop);
        by_depth.resize(std::max(by_depth.size(), depth + 1));
        by_depth[depth].push_back(std::move(loop));
    }
    return by_depth;
}

Part share_out(const Cores& cores, const CoreGraph& graph, int threads) {
    Part part{.shares = {{}}};
    for (const std::uint32_t core : cores) {
        part.step_ns += graph.step_ns[core];
    }
    const double share_ns =
        part.step_ns / std::clamp(static_cast<int>(part.step_ns / least_share_ns), 1, threads);
    double dealt_ns = 0;
    for (const std::uint32_t core : cores) {
        const double middle_ns = dealt_ns + graph.step_ns[core] / 2;
        if (!part.shares.back().empty() && middle_ns > share_ns * static_cast<double>(part.shares.size())) {
            part.shares.emplace_back();
        }
        part.shares.back().push_back(core);
        dealt_ns += graph.step_ns[core];
    }
    return part;
}

} // namespace

std::vector<Stage> partition(const Routes& routes, int threads) {
    const CoreGraph graph(routes);
    std::vector<Stage> stages;
    for (const std::vector<Cores>& loops : loops_by_depth(graph)) {
        std::vector<Cores> joined;
        std::size_t joined_neurons = 0;
        for (const Cores& loop : loops) {
            std::size_t neurons = 0;
            for (const std::uint32_t core : loop) {
                neurons += routes.neurons(core);
            }
            if (joined.empty() || joined_neurons + neurons > neurons_in_cache) {
                joined.emplace_back();
                joined_neurons = 0;
            }
            joined.back().insert(joined.back().end(), loop.begin(), loop.end());
            joined_neurons += neurons;
        }
        // Where there are parts enough for every thread, none needs to be shared.
        const int threads_each = joined.size() >= 4 * static_cast<std::size_t>(threads) ? 1 : threads;
        Stage& stage = stages.emplace_back();
        for (const Cores& cores : joined) {
            stage.push_back(share_out(cores, graph, threads_each));
        }
    }
    return stages;
}

} // namespace sspmap::emulator::loihi::tuned
