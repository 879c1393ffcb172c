#include "emulator/spinnaker/tick.hpp"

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
    auto* stimulus = at<uint32_t>(header, header.stimulus.offset + sizeof(Segment));
    for (const uint32_t line : core.lines) {
        *stimulus++ = static_cast<uint32_t>(payloads[line]);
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
