#include "mapping/loihi/learning.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "mapping/loihi/target.hpp"

namespace sspmap::mapping::loihi {
namespace {

void expect(bool holds, const char* promise) {
    if (!holds) {
        throw std::logic_error(std::string("a learned connection on Loihi needs ") + promise);
    }
}

/// The one source whose spikes the channel carries with this sign, if any.
std::optional<Source> lone_source(const Senders& senders, nef::ChannelId channel, int sign) {
    std::optional<Source> found;
    Source source = senders.first_source(senders.of_channel(channel));
    for (const double decoder : senders.decoders(channel)) {
        if (sign * decoder > 0) {
            expect(!found, "channels that are decoded from one neuron each way");
            found = source;
        }
        ++source;
    }
    return found;
}

class Resolver {
public:
    Resolver(const nef::Network& network, const Senders& senders) : network_(network), senders_(senders) {}

    Learning run() {
        for (const nef::LearnedConnection& connection : network_.learned) {
            exponent_.reset();
            for (std::uint32_t row = 0; row < connection.rows.size(); ++row) {
                add_learners(connection, row);
            }
            Learning::Connection resolved{.exponent = exponent_.value_or(0)};
            for (const nef::ChannelId channel : connection.pre) {
                const std::optional<Source> pre = lone_source(senders_, channel, 1);
                expect(pre && !lone_source(senders_, channel, -1),
                       "one neuron behind each presynaptic channel");
                resolved.pre.push_back(*pre);
            }
            learning_.connections.push_back(std::move(resolved));
        }
        std::ranges::stable_sort(learning_.learners, {}, &Learner::neuron);
        return std::move(learning_);
    }

private:
    void add_learners(const nef::LearnedConnection& connection, std::uint32_t index) {
        const nef::LearnedConnection::Row& row = connection.rows[index];
        const nef::Design& design = network_.designs[network_.ensembles.at(row.post).design];
        expect(ports_of(design) == 1 && row.input < design.inputs,
               "rows that name an input of plain neurons");
        for (std::uint32_t neuron = 0; neuron < design.neurons; ++neuron) {
            const double gain = connection.unit * design.encoders[neuron * design.inputs + row.input];
            if (gain == 0) {
                continue;
            }
            adopt_exponent(std::log2(std::abs(gain)));
            Learner learner{.neuron = senders_.first_neuron(row.post) + neuron,
                            .connection = static_cast<std::uint32_t>(learning_.connections.size()),
                            .row = index,
                            .sign = gain > 0 ? 1 : -1};
            if (row.teacher) {
                learner.up = lone_source(senders_, *row.teacher, learner.sign);
                learner.down = lone_source(senders_, *row.teacher, -learner.sign);
            }
            learning_.learners.push_back(learner);
        }
    }

    void adopt_exponent(double exponent) {
        expect(exponent > -0.5 && exponent < most_weight_exponent + 0.5, "gains from 1 to 128");
        exponent_ = exponent_.value_or(static_cast<int>(std::lround(exponent)));
        expect(std::abs(exponent - *exponent_) < 1e-9, "gains that are all the same power of two");
    }

    const nef::Network& network_;
    const Senders& senders_;
    Learning learning_;
    std::optional<int> exponent_; ///< of the connection in hand
};

} // namespace

std::span<const Learner> Learning::learners_among(Source first, std::uint32_t count) const {
    return {std::ranges::lower_bound(learners, first, {}, &Learner::neuron),
            std::ranges::lower_bound(learners, first + count, {}, &Learner::neuron)};
}

Learning resolve_learning(const nef::Network& network, const Senders& senders) {
    return Resolver(network, senders).run();
}

} // namespace sspmap::mapping::loihi
