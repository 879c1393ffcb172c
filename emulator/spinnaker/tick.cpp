#include "emulator/spinnaker/tick.hpp"

#include <algorithm>

// The kernel's code uses operators, which vectors of unknown size lack.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/spinnaker/tick.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::spinnaker::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using namespace mapping::spinnaker;
using namespace backends::spinnaker::kernel;

#include "backends/spinnaker/kernel/tick-inl.hpp"

/// update_neurons for the many small ensembles of a product. Each vector of their weights is widened once,
/// and stays in registers while it meets several ensembles.
template <typename Lanes, uint32_t inputs, uint32_t outputs>
void update_alike(const Group group, const int16_t* weights, Cursor at, uint32_t first, uint32_t count) {
    using Vector = typename Lanes::Vector;
    constexpr uint32_t most_ensembles = 16;
    const Vector threshold = Lanes::all(group.constants.threshold);
    const Vector ceiling = Lanes::all(group.constants.ceiling);
    const size_t stride = group.neurons;
    for (uint32_t done = 0; done < group.ensembles; done += most_ensembles) {
        const size_t ensembles = std::min(most_ensembles, group.ensembles - done);
        int16_t highs[most_ensembles * inputs];
        int16_t lows[most_ensembles * inputs];
        for (size_t input = 0; input < ensembles * inputs; ++input) {
            const auto value = static_cast<int32_t>(at.inputs[done * inputs + input]);
            lows[input] = static_cast<int16_t>(value);
            highs[input] = static_cast<int16_t>((value - lows[input]) >> product_shift);
        }
        Vector totals[most_ensembles * outputs];
        for (uint32_t neuron = first; neuron < first + count; neuron += Lanes::count) {
            Vector rows[1 + inputs + outputs];
#pragma GCC unroll 8
            for (size_t row = 0; row < std::size(rows); ++row) {
                rows[row] = Lanes::load(weights + row * stride + neuron);
            }
            Vector encoders[inputs / 2];
            for (size_t pair = 0; pair < inputs / 2; ++pair) {
                encoders[pair] = Lanes::pair(rows[1 + 2 * pair], rows[2 + 2 * pair]);
            }
            const Vector bias =
                Lanes::add_product(Lanes::all(0), Lanes::all(group.constants.bias_input), rows[0]);
            for (size_t ensemble = 0; ensemble < ensembles; ++ensemble) {
                const size_t place = (done + ensemble) * stride + neuron;
                Vector charge = Lanes::load(at.voltages + place) + bias;
#pragma GCC unroll 8
                for (size_t pair = 0; pair < inputs / 2; ++pair) {
                    const size_t input = ensemble * inputs + 2 * pair;
                    charge = Lanes::add_products(charge, &highs[input], &lows[input], encoders[pair]);
                }
                auto [left, silent] = discharge<Lanes>(charge, threshold, ceiling);
                if (group.constants.voltage_leak != 0) {
                    left = Lanes::add_product(left, left + left, Lanes::all(group.constants.voltage_leak));
                }
                Lanes::store(left, at.voltages + place);
                Lanes::store(silent, at.silences + place);
#pragma GCC unroll 8
                for (size_t output = 0; output < outputs; ++output) {
                    Vector& total = totals[ensemble * outputs + output];
                    const Vector added = Lanes::unless(silent, rows[1 + inputs + output]);
                    total = neuron == first ? added : total + added;
                }
            }
        }
        for (size_t output = 0; output < ensembles * outputs; ++output) {
            uint32_t& sum = at.outputs[done * outputs + output];
            sum = (first == 0 ? 0 : sum) + Lanes::sum(totals[output]);
        }
    }
}

/// OneLane's operations on up to `most` neurons at a time.
template <std::size_t most>
struct ManyLanes {
    using Tag = hn::CappedTag<int32_t, most>;
    using Vector = hn::Vec<Tag>;
    static constexpr uint32_t count = hn::MaxLanes(Tag());

    static Vector all(uint32_t value) { return hn::Set(Tag(), static_cast<int32_t>(value)); }
    static Vector load(const uint32_t* from) {
        return hn::LoadU(Tag(), reinterpret_cast<const int32_t*>(from));
    }
    template <typename Narrow>
    static Vector load(const Narrow* from) {
        return hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<Narrow, Tag>(), from));
    }
    static void store(Vector value, uint32_t* to) {
        hn::StoreU(value, Tag(), reinterpret_cast<int32_t*>(to));
    }
    static void store(Vector value, int8_t* to) {
        const hn::Rebind<int8_t, Tag> bytes;
        hn::StoreU(hn::DemoteTo(bytes, value), bytes, to);
    }
    static uint32_t sum(Vector value) {
        return static_cast<uint32_t>(hn::GetLane(hn::SumOfLanes(Tag(), value)));
    }

    static Vector sign(Vector value) { return hn::ShiftRight<31>(value); }
    static Vector unless(Vector mask, Vector value) { return hn::AndNot(mask, value); }
    static Vector least(Vector one, Vector other) { return hn::Min(one, other); }

    /// In two halves, so that each product fits 32 bits.
    static Vector add_product(Vector total, Vector wide, Vector narrow) {
        const Vector low = wide & all((1U << product_shift) - 1);
        return total + hn::ShiftRight<product_shift>(wide) * narrow +
               hn::ShiftRight<product_shift>(low * narrow);
    }

    /// Two narrow numbers in each lane.
    static Vector pair(Vector first, Vector second) {
        return (first & all(0xFFFF)) | hn::ShiftLeft<16>(second);
    }

    /// add_product for two wide numbers, each high * 2^16 + low, and a pair of narrow ones.
    static Vector add_products(Vector total, const int16_t* highs, const int16_t* lows, Vector narrows) {
        const hn::Repartition<int16_t, Tag> shorts;
        const auto both = [&](const int16_t* two) {
            uint32_t bits = 0;
            hwy::CopyBytes<sizeof bits>(two, &bits);
            return hn::BitCast(shorts, all(bits));
        };
        const auto narrow = hn::BitCast(shorts, narrows);
        Vector rest = all(0);
        Vector sums = hn::ReorderWidenMulAccumulate(Tag(), both(highs), narrow, all(0), rest);
        sums = hn::ReorderWidenMulAccumulate(Tag(), hn::MulHigh(both(lows), narrow), hn::Set(shorts, 1), sums,
                                             rest);
        return total + hn::RearrangeToOddPlusEven(sums, rest);
    }

    /// `count` divides `terms`.
    static int64_t dot(const int32_t* operands, const int16_t* weights, uint32_t terms) {
        if constexpr (count == 1) {
            return HWY_NAMESPACE::dot<OneLane>(operands, weights, terms);
        } else {
            const hn::Repartition<int64_t, Tag> wide;
            const auto odd_lanes = [&](Vector value) {
                return hn::BitCast(
                    Tag(), hn::ShiftRight<32>(hn::BitCast(hn::RebindToUnsigned<decltype(wide)>(), value)));
            };
            auto total = hn::Zero(wide);
            for (uint32_t term = 0; term < terms; term += count) {
                const Vector operand = hn::LoadU(Tag(), operands + term);
                const Vector weight = load(weights + term);
                total =
                    total + hn::MulEven(operand, weight) + hn::MulEven(odd_lanes(operand), odd_lanes(weight));
            }
            return hn::GetLane(hn::SumOfLanes(wide, total));
        }
    }

    /// Part of a learned row. `count` divides `terms`.
    static int32_t learn(const uint32_t* operands, int8_t* weights, uint32_t terms, int32_t change) {
        const auto quiet = [&](uint32_t term) {
            return hn::VecFromMask(Tag(), load(operands + term) == all(0));
        };
        Vector total = all(0);
#pragma GCC unroll 4
        for (uint32_t term = 0; term < terms; term += count) {
            total = total + unless(quiet(term), load(weights + term));
        }
        for (uint32_t term = 0; term < terms && change != 0; term += count) {
            const Vector moved = load(weights + term) + unless(quiet(term), all(change));
            store(hn::Max(moved, all(-largest_learned_weight)), weights + term); // which saturates above
        }
        return static_cast<int32_t>(sum(total));
    }

    /// filter_inputs, with each state's two words in neighbouring lanes. `count` divides `filters`.
    static uint32_t filter(uint64_t* states, uint32_t* inputs, uint32_t filters, int32_t leak)
        requires(count > 1)
    {
        const hn::Repartition<uint64_t, Tag> wide;
        const hn::Rebind<uint32_t, decltype(wide)> narrow;
        const auto upper = [&](auto pairs) { return hn::ShiftRight<32>(hn::BitCast(wide, pairs)); };
        Vector overflows = all(0);
        for (uint32_t done = 0; done < filters; done += count / 2) {
            const auto state = hn::LoadU(wide, states + done);
            const Vector reading = hn::BitCast(Tag(), upper(state + upper(sign(hn::BitCast(Tag(), state)))));
            const Vector value = hn::Max(least(reading, all(input_limit)), all(-input_limit));
            overflows = overflows - hn::VecFromMask(Tag(), value != reading);
            const auto decay = hn::MulEven(hn::ShiftLeft<32 - input_leak_bits>(value), all(leak));
            hn::StoreU(state + hn::ShiftLeft<32>(hn::BitCast(wide, value - reading)) +
                           hn::BitCast(wide, decay),
                       wide, states + done);
            hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(wide, value)), narrow, inputs + done);
        }
        return sum(overflows);
    }

    static void update(const Group& group, const int16_t* weights, const Cursor& at, uint32_t first,
                       uint32_t neurons) {
        const auto is = [&](uint32_t inputs, uint32_t outputs) {
            return group.ensembles > 2 && group.inputs == inputs && group.outputs == outputs;
        };
        (is(4, 2)   ? update_alike<ManyLanes, 4, 2>
         : is(2, 1) ? update_alike<ManyLanes, 2, 1>
                    : update_neurons<ManyLanes>)(group, weights, at, first, neurons);
    }
};

int64_t count_spikes(const int8_t* silences, uint32_t neurons) {
    const hn::ScalableTag<int8_t> tag;
    int64_t spikes = 0;
    uint32_t neuron = 0;
    for (; neuron + hn::Lanes(tag) <= neurons; neuron += hn::Lanes(tag)) {
        spikes +=
            static_cast<int64_t>(hn::CountTrue(tag, hn::LoadU(tag, silences + neuron) == hn::Zero(tag)));
    }
    for (; neuron < neurons; ++neuron) {
        spikes += silences[neuron] + 1;
    }
    return spikes;
}

void tick(backends::spinnaker::Core& core, const int32_t* payloads, int64_t* spikes) {
    Header& header = core.memory.header();
    begin_tick(header);
    if (payloads != nullptr) {
        std::ranges::transform(core.lines, at<int32_t>(header, header.stimulus.offset + sizeof(Segment)),
                               [&](uint32_t line) { return payloads[line]; });
    }
    finish_tick<ManyLanes<16>, ManyLanes<4>, OneLane>(header);

    const int8_t* silences = begin(header, header.silences);
    for (const Group& group : core.memory[&Header::groups]) {
        *spikes++ += count_spikes(silences, group.ensembles * group.neurons);
        silences += group.ensembles * group.neurons;
    }
}

} // namespace sspmap::emulator::spinnaker::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sspmap::emulator::spinnaker {

HWY_EXPORT(tick);

void run_tick(backends::spinnaker::Core& core, const std::int32_t* payloads, std::int64_t* spikes) {
    HWY_DYNAMIC_DISPATCH(tick)(core, payloads, spikes);
}

} // namespace sspmap::emulator::spinnaker
#endif
