#include "mapping/spinnaker/route.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <utility>

#include "mapping/place.hpp"

namespace sspmap::mapping::spinnaker {
namespace {

constexpr int core_shift = 14;
constexpr int chip_shift = core_shift + 5;

using CoreList = std::vector<std::uint32_t>;

/// Packets from one core to the same cores. They share a block of keys and a tree.
struct Stream {
    CoreList destinations;
    std::vector<Packet> packets;
};

/// The cores that read each channel, in rising order.
std::vector<CoreList> find_readers(const FixedNetwork& network, const Packing& packing) {
    std::vector<CoreList> readers(network.channel_units.size());
    std::vector<std::size_t> last_core(network.operand_lists.size(), packing.size());
    for (std::uint32_t core = 0; core < packing.size(); ++core) {
        const auto note = [&](std::uint32_t list) {
            if (std::exchange(last_core[list], core) == core) {
                return;
            }
            for (const Tap& tap : network.operand_lists[list]) {
                if (readers[tap.channel].empty() || readers[tap.channel].back() != core) {
                    readers[tap.channel].push_back(core);
                }
            }
        };
        for (const Slice& slice : packing[core]) {
            for_each_list(network.ensembles[slice.item], note);
        }
    }
    return readers;
}

/// Longest first, so that blocks of keys align with no gaps.
std::vector<Stream> streams_from(const FixedNetwork& network, std::span<const Slice> slices,
                                 std::uint32_t core, std::span<const CoreList> readers) {
    std::map<CoreList, std::vector<Packet>> packets;
    for (std::uint32_t slice = 0; slice < slices.size(); ++slice) {
        const FixedEnsemble& ensemble = network.ensembles[slices[slice].item];
        const FixedDesign& design = network.designs[ensemble.design];
        for (std::uint32_t output = 0; output < design.channels; ++output) {
            CoreList destinations = readers[ensemble.first_output + output];
            if (slices[slice].count == design.neurons) {
                std::erase(destinations, core);
            }
            if (!destinations.empty()) {
                packets[destinations].push_back({.channel = ensemble.first_output + output, .slice = slice});
            }
        }
    }
    std::vector<Stream> streams;
    streams.reserve(packets.size());
    for (auto& [destinations, its_packets] : packets) {
        streams.push_back({destinations, std::move(its_packets)});
    }
    std::ranges::stable_sort(streams, std::greater{},
                             [](const Stream& stream) { return std::bit_ceil(stream.packets.size()); });
    return streams;
}

std::vector<ChipAt> usable_chips(const Machine& machine) {
    std::vector<ChipAt> chips = reachable_chips(machine);
    chips.resize(std::min(chips.size(), most_chips));
    return chips;
}

std::uint32_t capacity(const Machine& machine, ChipAt chip, int cores_per_chip) {
    return std::min<std::uint32_t>(cores_of(machine, chip).size(), cores_per_chip);
}

/// Shortest paths from one chip, searched only as far as they are asked for.
class Paths {
public:
    Paths(const Machine& machine, ChipAt root)
        : machine_(machine), frontier_{root}, last_links_{{root, -1}} {}

    /// Adds the path to a chip, and returns that chip's route.
    std::uint32_t& extend(std::map<ChipAt, std::uint32_t>& tree, ChipAt chip) {
        const auto [entry, added] = tree.try_emplace(chip, 0);
        if (const int link = last_link(chip); added && link >= 0) {
            extend(tree, *neighbour(machine_, chip, opposite(link))) |= 1U << link;
        }
        return entry->second;
    }

    /// The way that packets are heading when they come to a chip; -1 at the root.
    int last_link(ChipAt chip) {
        while (!last_links_.contains(chip)) {
            const ChipAt from = frontier_.at(searched_++);
            for (int link = 0; link < link_count; ++link) {
                const std::optional<ChipAt> far = neighbour(machine_, from, link);
                if (far && last_links_.try_emplace(*far, link).second) {
                    frontier_.push_back(*far);
                }
            }
        }
        return last_links_[chip];
    }

private:
    const Machine& machine_;
    std::vector<ChipAt> frontier_;
    std::size_t searched_ = 0;
    std::map<ChipAt, int> last_links_;
};

class Planner {
public:
    Planner(const FixedNetwork& network, const Packing& packing, const Machine& machine)
        : machine_(machine), chips_(usable_chips(machine)), residents_(chips_.size()) {
        const std::vector<CoreList> readers = find_readers(network, packing);
        for (std::uint32_t core = 0; core < packing.size(); ++core) {
            streams_.push_back(streams_from(network, packing[core], core, readers));
            mapping_.cores.push_back({.slices = packing[core]});
        }
    }

    Mapping run(int cores_per_chip) {
        place_cores(cores_per_chip);
        // In rising order of key, which the tables and the lists of arrivals need.
        for (std::uint32_t site = 0; site < chips_.size(); ++site) {
            Paths paths(machine_, chips_[site]);
            for (const std::uint32_t core : residents_[site]) {
                std::uint32_t key = site << chip_shift | mapping_.cores[core].number << core_shift;
                for (Stream& stream : streams_[core]) {
                    const std::uint32_t block = std::bit_ceil(stream.packets.size()) * key_step;
                    give_keys(core, stream, key);
                    add_tree(stream, {key, ~(block - 1)}, paths);
                    key += block;
                }
            }
        }
        for (auto& [chip, branches] : branches_) {
            mapping_.routers.push_back({chip, compress(branches), std::move(branches)});
        }
        return std::move(mapping_);
    }

private:
    void place_cores(int cores_per_chip) {
        std::vector<Flow> flows;
        for (std::uint32_t core = 0; core < streams_.size(); ++core) {
            for (const Stream& stream : streams_[core]) {
                for (const std::uint32_t destination : stream.destinations) {
                    flows.push_back({core, destination, static_cast<double>(stream.packets.size())});
                }
            }
        }
        Sites sites{.distance = [&](std::uint32_t from, std::uint32_t to) {
            return distance(machine_, chips_[from], chips_[to]);
        }};
        for (const ChipAt chip : chips_) {
            sites.capacities.push_back(capacity(machine_, chip, cores_per_chip));
        }
        const std::vector<std::uint32_t> homes = place(streams_.size(), flows, sites);
        for (std::uint32_t core = 0; core < homes.size(); ++core) {
            const ChipAt chip = chips_[homes[core]];
            mapping_.cores[core].chip = chip;
            mapping_.cores[core].number = cores_of(machine_, chip).at(residents_[homes[core]].size());
            residents_[homes[core]].push_back(core);
        }
    }

    void give_keys(std::uint32_t core, Stream& stream, std::uint32_t key) {
        for (Packet& packet : stream.packets) {
            packet.key = key;
            key += key_step;
            mapping_.cores[core].sent.push_back(packet);
            for (const std::uint32_t destination : stream.destinations) {
                mapping_.cores[destination].received.push_back(packet);
            }
        }
    }

    void add_tree(const Stream& stream, RouteEntry keys, Paths& paths) {
        std::map<ChipAt, std::uint32_t> tree;
        for (const std::uint32_t destination : stream.destinations) {
            const MappedCore& core = mapping_.cores[destination];
            paths.extend(tree, core.chip) |= to_core(core.number);
        }
        for (const auto& [chip, route] : tree) {
            const int heading = paths.last_link(chip);
            branches_[chip].push_back({{keys.key, keys.mask, route}, heading >= 0 && route == 1U << heading});
        }
    }

    const Machine& machine_;
    std::vector<ChipAt> chips_;
    std::vector<CoreList> residents_;          ///< of each of those chips
    std::vector<std::vector<Stream>> streams_; ///< from each core
    std::map<ChipAt, std::vector<Branch>> branches_;
    Mapping mapping_;
};

} // namespace

std::size_t usable_cores(const Machine& machine, int cores_per_chip) {
    std::size_t cores = 0;
    for (const ChipAt chip : usable_chips(machine)) {
        cores += capacity(machine, chip, cores_per_chip);
    }
    return cores;
}

Mapping place_and_route(const FixedNetwork& network, const Packing& packing, const Machine& machine,
                        int cores_per_chip) {
    return Planner(network, packing, machine).run(cores_per_chip);
}

} // namespace sspmap::mapping::spinnaker
