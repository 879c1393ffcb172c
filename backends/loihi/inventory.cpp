#include "backends/loihi/inventory.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/sources.hpp"

namespace sspmap::backends::loihi {
namespace {

using mapping::loihi::row_words;
using mapping::loihi::Target;

/// What a core holds on account of the rest of the image.
struct Obligations {
    std::int64_t output_axons = 0;
    std::int64_t learning_axons = 0;
    std::int64_t learned_words = 0;
    std::int64_t learned_synapses = 0;
    std::set<std::int32_t> learned_exponents;
};

void count_learned(const LearnedBlock& block, const SourceMap& sources, std::vector<Obligations>& cores) {
    std::map<std::uint32_t, std::int64_t> row_lengths;
    for (const LearnedBlock::Post& post : block.post) {
        const std::uint32_t core = sources.core_of(post.neuron);
        ++row_lengths[core];
        cores[core].learned_words += (post.up != no_source ? 1 : 0) + (post.down != no_source ? 1 : 0);
    }
    for (const auto& [core, length] : row_lengths) {
        cores[core].learned_words +=
            std::ssize(block.pre) * row_words(length, mapping::loihi::most_weight_bits);
        cores[core].learned_synapses += std::ssize(block.pre) * length;
        cores[core].learned_exponents.insert(block.exponent);
    }
}

std::vector<Obligations> obligations_of(const Image& image) {
    const SourceMap sources(image);
    std::vector<Obligations> cores(image.cores.size());
    const auto charge_senders = [&](const std::vector<SourceId>& rising) {
        std::uint32_t core = 0;
        for (const SourceId source : rising) {
            if (source >= sources.host_sources()) {
                core = source < sources.first_of(core + 1) ? core : sources.core_of(source);
                ++cores[core].output_axons;
            }
        }
    };
    const std::vector<std::vector<SourceId>> learning = learning_axons(image, sources);
    for (std::size_t core = 0; core < cores.size(); ++core) {
        charge_senders(image.cores[core].axon_sources);
        charge_senders(learning[core]);
        cores[core].learning_axons = std::ssize(learning[core]);
    }
    charge_senders(probed_neurons(image));
    for (const LearnedBlock& block : image.learned) {
        count_learned(block, sources, cores);
    }
    return cores;
}

struct Count {
    const char* name;
    std::int64_t used;
    std::int64_t available;
    bool is_capacity = true; ///< a core that reaches it can take no more of the same
};

std::array<Count, 9> count_core(const Core& core, const Obligations& owed, const Target& target) {
    std::int64_t words = owed.learned_words;
    std::uint32_t longest_delay = 0;
    for (const SynapseRun& run : core.runs) {
        const SynapseFormat& format = core.formats[run.format];
        words += row_words(run.length, format.weight_bits + format.delay_bits);
        longest_delay = std::max<std::uint32_t>(longest_delay, run.delay_steps);
    }
    const std::int64_t inputs =
        std::ssize(core.neurons) + std::ranges::count_if(core.neurons, [&](const Neuron& neuron) {
            return core.profiles[neuron.profile].kind == NeuronKind::GradedProduct;
        });
    return {{{"neurons", std::ssize(core.neurons), target.neurons},
             {"delay slots", inputs * slots_per_input(target, longest_delay), target.delay_slots},
             {"synapse words", words, target.synapse_words},
             {"input axons", std::ssize(core.axon_sources) + owed.learning_axons, target.input_axons},
             {"output axons", owed.output_axons, target.output_axons},
             {"profiles", std::ssize(core.profiles), target.profiles, false},
             {"thresholds", std::ssize(core.thresholds), target.thresholds, false},
             {"synapse formats", std::ssize(core.formats) + std::ssize(owed.learned_exponents),
              target.synapse_formats, false},
             {"delay steps", longest_delay, target.longest_delay_steps, false}}};
}

CoreSite site_of(const Core& core, std::vector<std::int64_t>& neurons_by_owner) {
    std::map<std::uint32_t, std::int64_t> owned;
    for (auto first = core.neurons.begin(); first != core.neurons.end();) {
        const auto end = std::find_if(first, core.neurons.end(),
                                      [&](const Neuron& next) { return next.owner != first->owner; });
        owned[first->owner] += end - first;
        neurons_by_owner[first->owner] += end - first;
        first = end;
    }
    const auto main = std::ranges::max_element(owned, {}, [](const auto& entry) { return entry.second; });
    const Router router = router_of(core.place);
    return {.chip = core.place.chip,
            .x = router.x,
            .y = router.y,
            .slot = core.place.slot,
            .neurons = std::ssize(core.neurons),
            .main_owner = main == owned.end() ? 0 : main->first};
}

void count_chips(const Image& image, const Target& target, Inventory& result) {
    std::map<std::int32_t, std::int64_t> cores_by_chip;
    Resource cores{.name = "cores", .available = target.cores_per_chip};
    for (const Core& core : image.cores) {
        if (++cores_by_chip[core.place.chip] > cores.used) {
            ++cores.used;
            cores.where = fmt::format("chip {}", core.place.chip);
        }
    }
    result.chips = std::ssize(cores_by_chip);
    result.resources.push_back(cores);
    result.resources.push_back({"chips", result.chips, target.chips, "the system"});
}

} // namespace

Inventory inventory(const Image& image) {
    const Target& target = target_of(image.generation);
    const std::vector<Obligations> owed = obligations_of(image);
    Inventory result{.neurons_by_owner = std::vector<std::int64_t>(image.owners.size())};
    for (const Count& count : count_core({}, {}, target)) {
        result.resources.push_back({.name = count.name, .available = count.available});
    }
    for (std::size_t index = 0; index < image.cores.size(); ++index) {
        const Core& core = image.cores[index];
        CoreSite& site = result.cores.emplace_back(site_of(core, result.neurons_by_owner));
        auto resource = result.resources.begin();
        for (const Count& count : count_core(core, owed[index], target)) {
            if (index == 0 || count.used > resource->used) {
                resource->used = count.used;
                resource->where = fmt::format("core {}", index);
            }
            if (count.is_capacity) {
                site.fullness = std::max(site.fullness, static_cast<double>(count.used) /
                                                            static_cast<double>(count.available));
            }
            ++resource;
        }
        result.neurons += site.neurons;
        result.synapses += owed[index].learned_synapses;
        for (const SynapseRun& run : core.runs) {
            result.synapses += run.length;
        }
    }
    count_chips(image, target, result);
    return result;
}

} // namespace sspmap::backends::loihi
