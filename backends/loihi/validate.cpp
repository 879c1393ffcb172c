#include "backends/loihi/validate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <span>
#include <tuple>

#include <fmt/core.h>

#include "backends/loihi/chip.hpp"
#include "backends/loihi/sources.hpp"

namespace sspmap::backends::loihi {
namespace {

using namespace mapping::loihi;

constexpr int most_fraction_bits = 23; ///< of a 24-bit payload

class Validator {
public:
    Validator(const Image& image, const Location& where)
        : image_(image), where_(where), target_(target_of(image.generation)), sources_(image) {}

    void run() {
        part_ = "a host line";
        for (const std::int32_t bits : image_.line_fraction_bits) {
            within("a count of fraction bits", bits, 0, target_.graded ? most_fraction_bits : 0);
        }
        for (std::size_t index = 0; index < image_.cores.size(); ++index) {
            part_ = fmt::format("core {}", index);
            const Core& core = image_.cores[index];
            check_place(core.place);
            check_tables(core);
            check_neurons(core);
            check_axons(core);
            for (const SynapseRun& run : core.runs) {
                check_run(core, run);
            }
        }
        for (std::size_t index = 0; index < image_.learned.size(); ++index) {
            part_ = fmt::format("learned block {}", index);
            check_learned(image_.learned[index]);
        }
        part_ = "the readout";
        check_probes(image_.probes);
    }

private:
    void check_place(const CorePlace& place) {
        within("a chip", place.chip, 0, target_.chips - 1);
        within("a tile", place.tile, 0, tiles_per_chip - 1);
        within("a slot", place.slot, 0, cores_per_tile - 1);
        require(places_.emplace(place.chip, place.tile, place.slot).second, "the place of another core");
    }

    void check_tables(const Core& core) const {
        for (const Profile& profile : core.profiles) {
            require(target_.graded || profile.kind == NeuronKind::Lif,
                    "graded neurons, which only Loihi 2 has");
            within("a current decay", profile.current_decay, 0, most_decay);
            within("a voltage decay", profile.voltage_decay, 0, most_decay);
            within("a product shift", profile.shift, 0, most_product_shift);
        }
        for (const std::int32_t threshold : core.thresholds) {
            within("a threshold", threshold, 0, most_threshold);
        }
        for (const SynapseFormat& format : core.formats) {
            within("a weight exponent", format.exponent, 0, most_weight_exponent);
            within("a count of weight bits", format.weight_bits, 1, most_weight_bits);
            within("a count of delay bits", format.delay_bits, 0, most_delay_bits);
        }
    }

    void check_neurons(const Core& core) const {
        require(!core.neurons.empty(), "no neurons");
        for (const Neuron& neuron : core.neurons) {
            within("an owner", neuron.owner, 0, std::ssize(image_.owners) - 1);
            within("a profile index", neuron.profile, 0, std::ssize(core.profiles) - 1);
            within("a threshold index", neuron.threshold, 0, std::ssize(core.thresholds) - 1);
            within("a bias mantissa", neuron.bias_mantissa, -most_bias_mantissa - 1, most_bias_mantissa);
            within("a bias exponent", neuron.bias_exponent, 0, most_bias_exponent);
            require(core.profiles[neuron.profile].kind == NeuronKind::Lif ||
                        (neuron.bias_mantissa == 0 && core.thresholds[neuron.threshold] == 0),
                    "a graded neuron with a bias or a threshold");
        }
    }

    void check_axons(const Core& core) const {
        require(std::ranges::adjacent_find(core.axon_sources, std::greater_equal{}) ==
                    core.axon_sources.end(),
                "axons that are not in rising order of source");
        if (!core.axon_sources.empty()) {
            check_source(core.axon_sources.back());
        }
        require(divides(core.axon_first_runs, core.axon_sources.size(), core.runs.size()),
                "axons that do not divide its runs among them");
    }

    void check_run(const Core& core, const SynapseRun& run) const {
        within("a format index", run.format, 0, std::ssize(core.formats) - 1);
        within("a run length", run.length, 1, std::ssize(core.neurons) - run.first_neuron);
        within("a first mantissa", run.first_mantissa, 0, std::ssize(image_.mantissas) - run.length);
        const SynapseFormat& format = core.formats[run.format];
        within("a delay", run.delay_steps, 0, (1 << format.delay_bits) - 1);
        within("a port", run.port, 0, 1);
        if (run.port == 1) {
            for (const Neuron& neuron : std::span(core.neurons).subspan(run.first_neuron, run.length)) {
                require(core.profiles[neuron.profile].kind == NeuronKind::GradedProduct,
                        "a synapse to the second port of a neuron that has one");
            }
        }
        if (format.weight_bits < most_weight_bits) {
            const std::int64_t half = 1 << (format.weight_bits - 1);
            for (const std::int8_t mantissa :
                 std::span(image_.mantissas).subspan(run.first_mantissa, run.length)) {
                within("a mantissa", mantissa, -half, half - 1);
            }
        }
    }

    void check_learned(const LearnedBlock& block) const {
        within("a weight exponent", block.exponent, 0, most_weight_exponent);
        within("a count of rows", block.rows, 0,
               std::numeric_limits<std::int32_t>::max() / (std::ssize(block.pre) + 1));
        for (const SourceId pre : block.pre) {
            check_source(pre);
        }
        for (const LearnedBlock::Post& post : block.post) {
            check_neuron_id(post.neuron);
            within("a row", post.row, 0, std::int64_t{block.rows} - 1);
            require(post.sign == 1 || post.sign == -1, "a sign other than 1 or -1");
            for (const SourceId teacher : {post.up, post.down}) {
                if (teacher != no_source) {
                    check_source(teacher);
                }
            }
        }
    }

    void check_probes(const Probes& probes) const {
        require(probes.weights.size() == probes.neurons.size() &&
                    divides(probes.first_entries, probes.scales.size(), probes.neurons.size()),
                "probes that do not divide its entries among them");
        for (const SourceId neuron : probes.neurons) {
            check_neuron_id(neuron);
        }
        for (const double scale : probes.scales) {
            require(std::isfinite(scale), "a scale that is not a finite number");
        }
    }

    static bool divides(const std::vector<std::uint32_t>& firsts, std::size_t parts, std::size_t total) {
        return firsts.size() == parts + 1 && firsts.front() == 0 && firsts.back() == total &&
               std::ranges::is_sorted(firsts);
    }

    void check_source(SourceId source) const {
        within("a source", source, 0, std::int64_t{sources_.sources()} - 1);
    }
    void check_neuron_id(SourceId neuron) const {
        within("a neuron", neuron, sources_.host_sources(), std::int64_t{sources_.sources()} - 1);
    }

    void within(const char* field, std::int64_t value, std::int64_t least, std::int64_t most) const {
        if (value < least || value > most) {
            refuse_damaged(
                where_, fmt::format("{} has {} of {}, outside {} to {}", part_, field, value, least, most));
        }
    }

    void require(bool holds, const char* fault) const {
        if (!holds) {
            refuse_damaged(where_, fmt::format("{} has {}", part_, fault));
        }
    }

    const Image& image_;
    const Location& where_;
    const Target& target_;
    SourceMap sources_;
    std::set<std::tuple<int, int, int>> places_;
    std::string part_; ///< what is being checked, for messages
};

} // namespace

void validate(const Image& image, const Location& where) {
    Validator(image, where).run();
}

void refuse_damaged(const Location& where, const std::string& fault) {
    throw UserError(where, "the Loihi configuration is damaged: " + fault, "compile the model again");
}

} // namespace sspmap::backends::loihi
