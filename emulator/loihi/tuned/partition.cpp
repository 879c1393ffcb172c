#include "emulator/loihi/tuned/partition.hpp"

#include <algorithm>
#include <utility>

#include "emulator/loihi/tuned/pieces.hpp"

namespace sspmap::emulator::loihi::tuned {
namespace {

constexpr std::size_t words_in_cache = 16;
/// Threads meet after every step of a shared part, which takes some microseconds.
constexpr double least_share_ns = 15000;

using Words = std::vector<std::uint32_t>;

/// Which words of neurons send to which.
struct WordGraph {
    std::vector<Words> readers;
    std::vector<Words> writers;
    std::vector<double> step_ns;

    WordGraph(const backends::loihi::Image& image, const Layout& layout)
        : readers(layout.words.size()), writers(readers.size()), step_ns(readers.size(), 0.25 * word_lanes) {
        const auto connect = [&](Lane source, Lane target) {
            Words& known = writers[target / word_lanes];
            // Sources mostly rise, so a repeated edge is the latest one.
            if (const std::uint32_t word = source / word_lanes;
                word >= layout.host_words() && (known.empty() || known.back() != word)) {
                known.push_back(word);
                readers[word].push_back(target / word_lanes);
            }
        };
        for (std::uint32_t core = 0; core < image.cores.size(); ++core) {
            for_each_piece(image, layout, core, [&](const Piece& piece) {
                connect(piece.source, piece.target);
                step_ns[piece.target / word_lanes] += 0.14 + 0.01 * piece.length;
            });
        }
        for (const backends::loihi::LearnedBlock& block : image.learned) {
            if (block.post.empty()) {
                continue;
            }
            // A loop through the block's neurons keeps them in one part, and out of any sweep.
            const Lane target = layout.lanes[block.post.front().neuron];
            for (const SourceId pre : block.pre) {
                connect(layout.lanes[pre], target);
            }
            for (const auto& post : block.post) {
                connect(layout.lanes[post.neuron], target);
                connect(target, layout.lanes[post.neuron]);
                for (const SourceId teacher : {post.up, post.down}) {
                    if (teacher != backends::loihi::no_source) {
                        connect(layout.lanes[teacher], target);
                    }
                }
            }
        }
    }
};

/// Appends the unseen words that `root` leads to, each after all that it leads to.
void search(const std::vector<Words>& edges, std::uint32_t root, std::vector<bool>& seen, Words& finished) {
    if (seen[root]) {
        return;
    }
    seen[root] = true;
    std::vector<std::pair<std::uint32_t, std::size_t>> path{{root, 0}};
    while (!path.empty()) {
        auto& [word, next] = path.back();
        if (next == edges[word].size()) {
            finished.push_back(word);
            path.pop_back();
        } else if (const std::uint32_t other = edges[word][next++]; !seen[other]) {
            seen[other] = true;
            path.emplace_back(other, 0);
        }
    }
}

/// The strongly connected components by Kosaraju's method, each at the depth of its longest chain of writers.
std::vector<std::vector<Words>> loops_by_depth(const WordGraph& graph, std::uint32_t first_word) {
    const std::size_t words = graph.readers.size();
    Words order;
    std::vector<bool> seen(words);
    for (std::uint32_t word = words; word-- > first_word;) {
        search(graph.readers, word, seen, order);
    }
    seen.assign(words, false);
    std::vector<std::size_t> depths_after(words);
    std::vector<std::vector<Words>> by_depth;
    for (auto root = order.rbegin(); root != order.rend(); ++root) {
        Words loop;
        search(graph.writers, *root, seen, loop);
        if (loop.empty()) {
            continue;
        }
        std::size_t depth = 0;
        for (const std::uint32_t word : loop) {
            for (const std::uint32_t writer : graph.writers[word]) {
                depth = std::max(depth, depths_after[writer]);
            }
        }
        for (const std::uint32_t word : loop) {
            depths_after[word] = depth + 1;
        }
        std::ranges::sort(loop);
        by_depth.resize(std::max(by_depth.size(), depth + 1));
        by_depth[depth].push_back(std::move(loop));
    }
    return by_depth;
}

Part share_out(const Words& words, const WordGraph& graph, int threads) {
    Part part{.shares = {{}}};
    for (const std::uint32_t word : words) {
        part.step_ns += graph.step_ns[word];
    }
    const double share_ns =
        part.step_ns / std::clamp(static_cast<int>(part.step_ns / least_share_ns), 1, threads);
    double dealt_ns = 0;
    for (const std::uint32_t word : words) {
        const double middle_ns = dealt_ns + graph.step_ns[word] / 2;
        if (!part.shares.back().empty() && middle_ns > share_ns * static_cast<double>(part.shares.size())) {
            part.shares.emplace_back();
        }
        part.shares.back().push_back(word);
        dealt_ns += graph.step_ns[word];
    }
    return part;
}

/// Joins small sets of words up to what stays in the cache, each in rising order.
std::vector<Words> join(const std::vector<Words>& sets) {
    std::vector<Words> joined;
    for (const Words& set : sets) {
        if (joined.empty() || joined.back().size() + set.size() > words_in_cache) {
            joined.emplace_back();
        }
        joined.back().insert(joined.back().end(), set.begin(), set.end());
    }
    std::ranges::for_each(joined, std::ranges::sort);
    return joined;
}

} // namespace

std::vector<Stage> partition(const backends::loihi::Image& image, const Layout& layout, int threads,
                             SweepBuilder& sweeps) {
    const WordGraph graph(image, layout);
    std::vector<Stage> stages;
    for (std::vector<Words>& loops : loops_by_depth(graph, layout.host_words())) {
        std::ranges::sort(loops);
        Words open;
        std::erase_if(loops, [&](const Words& loop) {
            const std::uint32_t word = loop.front();
            const bool is_open = loop.size() == 1 && std::ranges::count(graph.writers[word], word) == 0;
            if (is_open) {
                open.push_back(word);
            }
            return is_open;
        });
        Stage& stage = stages.emplace_back();
        for (const std::uint32_t word : sweeps.add(open, stage.sweeps)) {
            loops.push_back({word});
        }
        std::ranges::sort(loops);
        const std::vector<Words> joined = join(loops);
        // Where there are parts enough for every thread, none needs to be shared.
        const int threads_each = joined.size() >= 4 * static_cast<std::size_t>(threads) ? 1 : threads;
        for (const Words& words : joined) {
            stage.parts.push_back(share_out(words, graph, threads_each));
        }
    }
    return stages;
}

} // namespace sspmap::emulator::loihi::tuned
