#include "mapping/loihi/block_maker.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

namespace sspmap::mapping::loihi {
namespace {

/// A smaller weight is a zero that floating point missed, such as the sine of pi.
constexpr double negligible_weight = 1e-9;

constexpr std::uint32_t no_block = std::numeric_limits<std::uint32_t>::max();

std::uint64_t fingerprint(nef::DesignId design, std::span<const Tap> taps) {
    std::uint64_t hash = design;
    for (const Tap& tap : taps) {
        for (const std::uint64_t field :
             {std::uint64_t{std::bit_cast<std::uintptr_t>(tap.decoders)},
              std::bit_cast<std::uint64_t>(tap.weight), std::uint64_t{tap.input}}) {
            hash = (std::rotl(hash, 29) ^ field) * 0x9e3779b97f4a7c15U;
        }
    }
    return hash;
}

/// In a large ensemble, long runs of neighbours fire alike and share one small decoder. Rounding them all the
/// same way would scale the signal, the more so the more neurons there are.
bool has_many_equal_neighbours(const Tap& tap) {
    constexpr int many = 40;
    int equal = 0;
    for (std::uint32_t source = 1; source < tap.sources; ++source) {
        equal += tap.decoders[source] != 0 && tap.decoders[source] == tap.decoders[source - 1] ? 1 : 0;
    }
    return equal > many;
}

} // namespace

BlockMaker::BlockMaker(const nef::Network& network, int weight_bits, Weights& weights)
    : network_(network), weight_bits_(weight_bits), weights_(weights),
      self_blocks_(network.designs.size(), no_block) {}

std::uint32_t BlockMaker::input_block(const nef::Ensemble& target, std::span<const Tap> taps) {
    std::uint32_t& known =
        known_blocks_.try_emplace(fingerprint(target.design, taps), no_block).first->second;
    if (known != no_block && recipes_[known].design == target.design &&
        std::ranges::equal(
            taps, std::span(recipe_taps_).subspan(recipes_[known].first_tap, recipes_[known].taps))) {
        return known;
    }
    open_block(target);
    recipes_.back().taps = taps.size();
    recipe_taps_.insert(recipe_taps_.end(), taps.begin(), taps.end());
    const std::size_t carried = has_many_equal_neighbours(taps.front()) ? design_->neurons : 0;
    std::vector<double> carries(ports_of(*design_) * carried);
    for (std::uint32_t source = 0; source < taps.front().sources; ++source) {
        for (std::uint32_t port = 0; port < ports_of(*design_); ++port) {
            const double faintest_input = multiply_out(taps, source, port);
            round_row(faintest_input, std::span(carries).subspan(port * carried, carried));
            append_runs(whole_row_, {.source = source, .port = static_cast<std::uint8_t>(port)}, weight_bits_,
                        weights_.pool);
        }
    }
    for (const double carry : carries) {
        recipes_.back().sums.errors += carry * carry / taps.front().sources;
    }
    known = close_block();
    return known;
}

/// Fills the real row. Returns the largest weight of the faintest input that whole numbers can carry.
double BlockMaker::multiply_out(std::span<const Tap> taps, std::uint32_t source, std::uint32_t port) {
    real_row_.assign(design_->neurons, 0);
    const std::size_t stride = ports_of(*design_) * design_->inputs;
    double faintest = largest_weight;
    for (auto tap = taps.begin(); tap != taps.end();) {
        const std::uint32_t input = tap->input;
        double drive = 0;
        for (; tap != taps.end() && tap->input == input; ++tap) {
            drive += tap->weight * tap->decoders[source];
        }
        double strongest = 0;
        for (std::size_t neuron = 0; drive != 0 && neuron < real_row_.size(); ++neuron) {
            const double weight = drive * design_->encoders[neuron * stride + port * design_->inputs + input];
            real_row_[neuron] += weight;
            strongest = std::max(strongest, std::abs(weight));
        }
        faintest = strongest >= 0.5 ? std::min(faintest, strongest) : faintest;
    }
    return faintest;
}

void BlockMaker::round_row(double faintest_input, std::span<double> carries) {
    double largest = 0;
    for (const double weight : real_row_) {
        require_in_range(weight);
        largest = std::max(largest, std::abs(weight));
    }
    std::int32_t step = rounding_step(largest, weight_bits_);
    // An input that would vanish beside a larger one is worth a second synapse.
    if (design_->wide_weights || round_to_step(faintest_input, step) == 0) {
        step = 1;
    }
    whole_row_.clear();
    SquaredSums& sums = recipes_.back().sums;
    for (const double weight : real_row_) {
        if (!carries.empty() && weight != 0) {
            double& carry = carries[whole_row_.size()];
            whole_row_.push_back(round_to_step(weight + carry, step));
            carry += weight - whole_row_.back();
            sums.weights += weight * weight;
            continue;
        }
        whole_row_.push_back(round_to_step(weight, step));
        if (std::abs(weight) > negligible_weight) {
            sums.weights += weight * weight;
            sums.errors += (weight - whole_row_.back()) * (weight - whole_row_.back());
        }
    }
}

std::uint32_t BlockMaker::self_block(const nef::Ensemble& target) {
    std::uint32_t& block = self_blocks_[target.design];
    if (block == no_block) {
        open_block(target);
        for (std::uint32_t neuron = 0; neuron < design_->neurons; ++neuron) {
            require_in_range(design_->self_weights[neuron]);
            std::int32_t weight = round_to_step(design_->self_weights[neuron], 1);
            append_runs({&weight, 1}, {.source = neuron, .first_neuron = neuron}, weight_bits_,
                        weights_.pool);
        }
        block = close_block();
    }
    return block;
}

void BlockMaker::open_block(const nef::Ensemble& target) {
    owner_ = &network_.owners.at(target.owner);
    design_ = &network_.designs[target.design];
    weights_.blocks.push_back({.first_run = static_cast<std::uint32_t>(weights_.pool.runs.size())});
    recipes_.push_back({.design = target.design, .first_tap = recipe_taps_.size()});
}

std::uint32_t BlockMaker::close_block() {
    if (weights_.pool.mantissas.size() > std::numeric_limits<std::int32_t>::max()) {
        refuse(*owner_, "takes the model past the limit of 2^31 distinct weights",
               "use fewer dimensions, points or neurons");
    }
    Block& block = weights_.blocks.back();
    const std::span<Run> runs = std::span(weights_.pool.runs).subspan(block.first_run);
    if (!std::ranges::is_sorted(runs, {}, &Run::first_neuron)) {
        std::ranges::stable_sort(runs, {}, &Run::first_neuron);
    }
    block.runs = runs.size();
    for (const Run& run : runs) {
        block.longest_run = std::max<std::uint32_t>(block.longest_run, run.length);
        block.synapses += run.length;
    }
    return weights_.blocks.size() - 1;
}

void BlockMaker::require_in_range(double weight) const {
    if (!(std::abs(weight) <= largest_weight)) {
        refuse(*owner_,
               fmt::format("needs a weight of {:.6g}, and the limit is {:.0f}", weight, largest_weight),
               "bring the sizes of its operands and weights closer together");
    }
}

} // namespace sspmap::mapping::loihi
