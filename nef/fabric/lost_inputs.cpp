#include "nef/fabric/lost_inputs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace sspmap::nef {
namespace {

/// Single coefficients are rightly tiny in a kernel's tail, so a little may go.
constexpr double most_lost_share = 0.1;

/// For each input, its largest encoder.
std::vector<double> input_gains(const Design& design) {
    std::vector<double> gains(design.inputs);
    for (std::size_t index = 0; index < design.encoders.size(); ++index) {
        double& gain = gains[index % design.inputs];
        gain = std::max(gain, std::abs(design.encoders[index]));
    }
    return gains;
}

/// Calls `visit` with each term from a host line into a Loihi neuron, its owner, and the largest synaptic
/// weight that a weight of 1 on it makes.
void for_each_line_term(auto& network, const auto& visit) {
    std::vector<std::vector<double>> gains;
    std::ranges::transform(network.designs, std::back_inserter(gains), input_gains);
    for (auto& ensemble : network.ensembles) {
        if (std::holds_alternative<FilteredNeuron>(network.designs[ensemble.design].model)) {
            continue;
        }
        for (std::size_t input = 0; input < ensemble.inputs.size(); ++input) {
            for (auto& term : ensemble.inputs[input]) {
                if (term.channel < network.lines.size()) {
                    visit(term, ensemble.owner,
                          std::ldexp(gains[ensemble.design][input],
                                     -network.lines[term.channel].fraction_bits));
                }
            }
        }
    }
}

} // namespace

void round_faint_offsets(Network& network, std::span<const HostLine> lines) {
    for_each_line_term(network, [&](Term& term, OwnerId /*owner*/, double gain) {
        const LineKind kind = lines[term.channel].kind;
        const bool offset = kind == LineKind::One || kind == LineKind::Absent || kind == LineKind::Start;
        if (offset && gain > 0 && std::abs(term.weight * gain) < 1.5) {
            term.weight = std::round(term.weight * gain) / gain;
        }
    });
}

std::vector<LostInput> find_lost_inputs(const Network& network, std::span<const HostLine> lines) {
    struct Squares {
        double all = 0;
        double lost = 0;
    };
    std::map<std::pair<frontend::NodeId, frontend::NodeId>, Squares> connections;
    for_each_line_term(network, [&](const Term& term, OwnerId owner, double gain) {
        if (lines[term.channel].kind <= LineKind::Digit) {
            const double weight = term.weight * gain;
            Squares& squares = connections[{lines[term.channel].node, owner}];
            squares.all += weight * weight;
            squares.lost += std::abs(weight) < 0.5 ? weight * weight : 0;
        }
    });
    std::vector<LostInput> found;
    for (const auto& [nodes, squares] : connections) {
        if (squares.lost > most_lost_share * squares.all) {
            found.push_back({nodes.first, nodes.second, squares.lost / squares.all});
        }
    }
    return found;
}

} // namespace sspmap::nef
