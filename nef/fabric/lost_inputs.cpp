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

} // namespace

std::vector<LostInput> find_lost_inputs(const Network& network, std::span<const HostLine> lines) {
    struct Squares {
        double all = 0;
        double lost = 0;
    };
    std::map<std::pair<frontend::NodeId, frontend::NodeId>, Squares> connections;
    std::vector<std::vector<double>> gains;
    std::ranges::transform(network.designs, std::back_inserter(gains), input_gains);
    for (const Ensemble& ensemble : network.ensembles) {
        if (std::holds_alternative<FilteredNeuron>(network.designs[ensemble.design].model)) {
            continue;
        }
        for (std::size_t input = 0; input < ensemble.inputs.size(); ++input) {
            for (const Term& term : ensemble.inputs[input]) {
                if (term.channel < lines.size() && lines[term.channel].kind <= LineKind::Digit) {
                    const double weight = std::ldexp(term.weight * gains[ensemble.design][input],
                                                     -network.lines[term.channel].fraction_bits);
                    Squares& squares = connections[{lines[term.channel].node, ensemble.owner}];
                    squares.all += weight * weight;
                    squares.lost += std::abs(weight) < 0.5 ? weight * weight : 0;
                }
            }
        }
    }
    std::vector<LostInput> found;
    for (const auto& [nodes, squares] : connections) {
        if (squares.lost > most_lost_share * squares.all) {
            found.push_back({nodes.first, nodes.second, squares.lost / squares.all});
        }
    }
    return found;
}

} // namespace sspmap::nef
