#include "mapping/spinnaker/quantise.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <span>
#include <stdexcept>

#include <fmt/core.h>

namespace sspmap::mapping::spinnaker {
namespace {

constexpr double largest_weight = 32767;
constexpr double largest_sum = 0x1p30; ///< of a voltage or a payload, with a bit to spare
constexpr int default_line_bits = 15;

/// Inputs with this many terms are dense: they may share an operand list, padded with zero weights.
constexpr std::size_t dense_terms = 16;
constexpr double most_padding = 1.3;
/// A term that rounding would change by more than this share of itself gets a second, finer weight.
constexpr double term_tolerance = 0x1p-10;
constexpr double negligible_term = 0x1p-26;

double peak(std::span<const double> values) {
    double largest = 0;
    for (const double value : values) {
        largest = std::max(largest, std::abs(value));
    }
    return largest;
}

/// The values, on the levels that weights of this width have.
std::vector<double> narrowed(std::span<const double> values, int weight_bits) {
    std::vector<double> result(values.begin(), values.end());
    const double largest = peak(values);
    if (weight_bits < 8 && largest > 0) {
        const double step = largest / std::max((1 << (weight_bits - 1)) - 1, 1);
        for (double& value : result) {
            value = std::round(value / step) * step;
        }
    }
    return result;
}

std::int16_t to_weight(double value) {
    return static_cast<std::int16_t>(std::clamp(std::round(value), -largest_weight, largest_weight));
}

/// The highest threshold at which the encoders fit 16 bits and no voltage can overflow.
double choose_threshold(const nef::Design& design, std::span<const double> encoders, double bound) {
    double reach = 0;
    for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
        double drive = std::abs(design.biases[neuron]);
        for (const double encoder : encoders.subspan(neuron * design.inputs, design.inputs)) {
            drive += std::abs(encoder) * bound * input_headroom;
        }
        reach = std::max(reach, drive);
    }
    const double full_drive = std::ldexp(largest_weight, input_bits - product_shift);
    return std::max(1.0,
                    std::floor(std::min(largest_sum / (reach + 2), full_drive / (peak(encoders) * bound))));
}

/// Appends one output's decoders, and returns what a payload of 1 is worth.
double add_decoders(std::span<const double> decoders, std::vector<std::int16_t>& weights) {
    double total = 0;
    for (const double decoder : decoders) {
        total += std::abs(decoder);
    }
    const double unit = total > 0 ? std::max(peak(decoders) / largest_weight, total / largest_sum) : 1;
    for (const double decoder : decoders) {
        weights.push_back(to_weight(decoder / unit));
    }
    return unit;
}

FixedDesign quantise_design(const nef::Design& design, int weight_bits, std::vector<double>& output_units) {
    const auto& model = std::get<nef::FilteredNeuron>(design.model);
    const std::vector<double> encoders = narrowed(design.encoders, weight_bits);
    const double threshold = choose_threshold(design, encoders, model.input_bound);
    const double bias_input =
        std::ceil(std::ldexp(peak(design.biases) * threshold / largest_weight, product_shift));
    FixedDesign fixed{
        .constants = {.threshold = static_cast<std::int32_t>(threshold),
                      .ceiling = model.resets_to_zero ? 0 : static_cast<std::int32_t>(threshold),
                      .bias_input = static_cast<std::int32_t>(std::min(bias_input, 0x1p31 - 1)),
                      .voltage_leak = static_cast<std::int32_t>(
                          std::round(std::ldexp(model.retention - 1, voltage_leak_bits))),
                      .input_leak =
                          static_cast<std::int32_t>(std::round(std::ldexp(model.pole - 1, input_leak_bits)))},
        .neurons = static_cast<std::uint32_t>(design.neurons),
        .inputs = std::max(static_cast<std::uint32_t>(design.inputs), 1U),
        .outputs = std::max(static_cast<std::uint32_t>(design.outputs), 1U),
        .channels = static_cast<std::uint32_t>(design.outputs)};

    for (const double bias : design.biases) {
        fixed.weights.push_back(
            to_weight(std::ldexp(bias * threshold, product_shift) / std::max(bias_input, 1.0)));
    }
    const double encoder_scale = std::ldexp(model.input_bound * threshold, product_shift - input_bits);
    for (std::size_t input = 0; input < design.inputs; ++input) {
        for (std::size_t neuron = 0; neuron < design.neurons; ++neuron) {
            fixed.weights.push_back(to_weight(encoders[neuron * design.inputs + input] * encoder_scale));
        }
    }
    fixed.weights.resize((1 + fixed.inputs) * design.neurons);
    for (std::size_t output = 0; output < design.outputs; ++output) {
        const auto decoders = std::span(design.decoders).subspan(output * design.neurons, design.neurons);
        output_units.push_back(add_decoders(narrowed(decoders, weight_bits), fixed.weights));
    }
    fixed.weights.resize((1 + fixed.inputs + fixed.outputs) * design.neurons);
    return fixed;
}

/// A signal with one weight for each tap, in rising order of tap.
struct Terms {
    std::vector<Tap> taps;
    std::vector<double> weights;
};

Terms merged(nef::Signal signal) {
    const auto tap_of = [](const nef::Term& term) { return Tap{term.channel, term.delay_steps}; };
    std::ranges::stable_sort(signal, {}, tap_of);
    Terms terms;
    for (const nef::Term& term : signal) {
        if (term.delay_steps > longest_delay_steps) {
            throw std::invalid_argument("a delay is too long for SpiNNaker");
        }
        if (!terms.taps.empty() && terms.taps.back() == tap_of(term)) {
            terms.weights.back() += term.weight;
        } else if (term.weight != 0) {
            terms.taps.push_back(tap_of(term));
            terms.weights.push_back(term.weight);
        }
    }
    return terms;
}

/// Gives equal lists one number, and lets dense inputs that read nearly the same taps share their union.
class ListMaker {
public:
    explicit ListMaker(std::vector<std::vector<Tap>>& lists) : lists_(lists) {}

    std::uint32_t exactly(const std::vector<Tap>& taps) {
        const auto [entry, added] = known_.try_emplace(taps, lists_.size());
        if (added) {
            lists_.push_back(taps);
        }
        return entry->second;
    }

    /// The list may grow until all inputs have been seen.
    std::uint32_t covering(const std::vector<Tap>& taps, std::size_t input) {
        if (taps.size() < dense_terms) {
            return exactly(taps);
        }
        for (const std::size_t lender : {std::size_t{0}, input}) {
            if (const auto open = open_.find(lender); open != open_.end() && join(open->second, taps)) {
                return open->second.list;
            }
        }
        lists_.push_back(taps);
        return (open_[input] = {static_cast<std::uint32_t>(lists_.size() - 1), taps.size()}).list;
    }

private:
    struct Open {
        std::uint32_t list = 0;
        std::size_t shortest = 0;
    };

    bool join(Open& open, const std::vector<Tap>& taps) {
        std::vector<Tap> both;
        std::ranges::set_union(lists_[open.list], taps, std::back_inserter(both));
        const std::size_t shortest = std::min(open.shortest, taps.size());
        if (static_cast<double>(both.size()) > most_padding * static_cast<double>(shortest)) {
            return false;
        }
        lists_[open.list] = std::move(both);
        open.shortest = shortest;
        return true;
    }

    std::vector<std::vector<Tap>>& lists_;
    std::map<std::vector<Tap>, std::uint32_t> known_;
    std::map<std::size_t, Open> open_; ///< the latest dense list of each input
};

/// Takes the nearest row out of `wanted`, which is left with what rounding lost.
FixedRow take_row(std::vector<double>& wanted, std::uint32_t input, std::uint32_t operands) {
    const double scale = std::max(1.0, std::ceil(peak(wanted) / largest_weight));
    FixedRow row{.input = input, .operands = operands, .scale = static_cast<std::int64_t>(scale)};
    for (double& value : wanted) {
        row.weights.push_back(to_weight(value / scale));
        value -= row.weights.back() * scale;
    }
    return row;
}

bool lost_a_term(std::span<const double> wanted, std::span<const double> lost) {
    const double negligible = peak(wanted) * negligible_term;
    for (std::size_t term = 0; term < wanted.size(); ++term) {
        if (std::abs(lost[term]) > std::max({std::abs(wanted[term]) * term_tolerance, negligible, 0.5})) {
            return true;
        }
    }
    return false;
}

class Quantiser {
public:
    explicit Quantiser(const nef::Network& network) : network_(network) {}

    FixedNetwork run(int weight_bits) {
        fixed_.owners = network_.owners;
        fixed_.probes = network_.probes;
        add_lines();
        add_designs(weight_bits);
        std::vector<std::uint32_t> lists;
        for_each_input([&](std::size_t, std::uint32_t input, const Terms& terms) {
            lists.push_back(lists_.covering(terms.taps, input));
        });
        auto list = lists.begin();
        for_each_input([&](std::size_t ensemble, std::uint32_t input, const Terms& terms) {
            add_rows(ensemble, input, terms, *list++);
        });
        for (std::uint32_t connection = 0; connection < network_.learned.size(); ++connection) {
            add_learned(connection);
        }
        return std::move(fixed_);
    }

private:
    void add_lines() {
        for (const nef::Line& line : network_.lines) {
            const int bits = line.fraction_bits > 0 ? line.fraction_bits : default_line_bits;
            fixed_.line_fraction_bits.push_back(bits);
            fixed_.channel_units.push_back(std::ldexp(1, -bits));
        }
    }

    void add_designs(int weight_bits) {
        std::vector<std::vector<double>> units(network_.designs.size());
        for (std::size_t design = 0; design < units.size(); ++design) {
            fixed_.designs.push_back(quantise_design(network_.designs[design], weight_bits, units[design]));
        }
        for (const nef::Ensemble& ensemble : network_.ensembles) {
            fixed_.ensembles.push_back({ensemble.design, ensemble.owner, ensemble.first_output});
            std::ranges::copy(units[ensemble.design], std::back_inserter(fixed_.channel_units));
        }
    }

    void for_each_input(auto&& visit) const {
        for (std::size_t ensemble = 0; ensemble < network_.ensembles.size(); ++ensemble) {
            const std::vector<nef::Signal>& inputs = network_.ensembles[ensemble].inputs;
            for (std::uint32_t input = 0; input < inputs.size(); ++input) {
                if (const Terms terms = merged(inputs[input]); !terms.taps.empty()) {
                    visit(ensemble, input, terms);
                }
            }
        }
    }

    [[nodiscard]] const nef::FilteredNeuron& model_of(std::size_t ensemble) const {
        return std::get<nef::FilteredNeuron>(network_.designs[network_.ensembles[ensemble].design].model);
    }

    [[nodiscard]] double in_state_units(double value, std::size_t ensemble) const {
        const double scaled = std::ldexp(value / model_of(ensemble).input_bound, state_bits);
        if (!(std::abs(scaled) < 0x1p63)) {
            const nef::Owner& owner = network_.owners[network_.ensembles[ensemble].owner];
            throw UserError(owner.where,
                            fmt::format("a weight into \"{}\" is far past its range", owner.name),
                            "check the ranges and weights of this node and its operands");
        }
        return scaled;
    }

    void add_rows(std::size_t ensemble, std::uint32_t input, const Terms& terms, std::uint32_t list) {
        const std::vector<Tap>& taps = fixed_.operand_lists[list];
        std::vector<double> wanted(taps.size());
        for (std::size_t term = 0, place = 0; term < terms.taps.size(); ++place) {
            if (taps[place] == terms.taps[term]) {
                const double unit = fixed_.channel_units.at(taps[place].channel);
                wanted[place] = in_state_units(terms.weights[term++] * unit, ensemble);
            }
        }
        std::vector<double> lost = wanted;
        std::vector<FixedRow>& rows = fixed_.ensembles[ensemble].rows;
        rows.push_back(take_row(lost, input, list));
        // The small terms of a dense row are lost in the noise of the rest, unless they add up for ever.
        if ((taps.size() < dense_terms || model_of(ensemble).pole == 1) && lost_a_term(wanted, lost)) {
            rows.push_back(take_row(lost, input, list));
        }
    }

    void add_learned(std::uint32_t index) {
        const nef::LearnedConnection& connection = network_.learned[index];
        std::vector<Tap> taps;
        taps.reserve(connection.pre.size());
        for (const nef::ChannelId channel : connection.pre) {
            taps.push_back({channel, 0});
        }
        if (taps.empty()) {
            return;
        }
        const std::uint32_t operands = lists_.exactly(taps);
        for (std::uint32_t row = 0; row < connection.rows.size(); ++row) {
            const auto& [post, input, teacher] = connection.rows[row];
            fixed_.ensembles[post].learned.push_back(
                {.input = input,
                 .operands = operands,
                 .teacher = teacher ? std::optional(lists_.exactly({{*teacher, 1}})) : std::nullopt,
                 .scale = std::llround(in_state_units(connection.unit, post)),
                 .connection = index,
                 .row = row});
        }
    }

    const nef::Network& network_;
    FixedNetwork fixed_;
    ListMaker lists_{fixed_.operand_lists};
};

} // namespace

FixedNetwork quantise(const nef::Network& network, int weight_bits) {
    return Quantiser(network).run(weight_bits);
}

} // namespace sspmap::mapping::spinnaker
