#include "tools/benchmark/native/ceiling.hpp"

#include <hwy/aligned_allocator.h>

#include <numeric>
#include <vector>

#include "frontend/support/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/benchmark/native/ceiling.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sspmap::benchmark::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Floats hold the 24-bit state, and multiply it faster than integers do.
std::int64_t step_all(float* neurons, std::size_t count, int steps) {
    const hn::ScalableTag<float> floats;
    const std::size_t lanes = hn::Lanes(floats);
    const auto current_kept = hn::Set(floats, 3295.0F / 4096);
    const auto voltage_kept = hn::Set(floats, 3896.0F / 4096);
    const auto threshold = hn::Set(floats, 64000);
    std::int64_t spikes = 0;
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 4
        for (std::size_t first = 0; first + lanes <= count; first += lanes) {
            // A vector of currents, one of voltages, one of inputs and one of biases.
            float* const own = neurons + 4 * first;
            const auto current = hn::Add(hn::Trunc(hn::Mul(hn::Load(floats, own), current_kept)),
                                         hn::Load(floats, own + 2 * lanes));
            const auto voltage = hn::Add(hn::Trunc(hn::Mul(hn::Load(floats, own + lanes), voltage_kept)),
                                         hn::Add(current, hn::Load(floats, own + 3 * lanes)));
            const auto spiked = hn::Gt(voltage, threshold);
            hn::Store(current, floats, own);
            hn::Store(hn::IfThenZeroElse(spiked, voltage), floats, own + lanes);
            spikes += static_cast<std::int64_t>(hn::CountTrue(floats, spiked));
        }
    }
    return spikes;
}

} // namespace sspmap::benchmark::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sspmap::benchmark {

HWY_EXPORT(step_all);

std::int64_t run_bare_loop(std::size_t neurons, int steps) {
    const auto numbers = hwy::AllocateAligned<float>(4 * neurons);
    for (std::size_t at = 0; at < 4 * neurons; ++at) {
        numbers[at] = static_cast<float>(500 + at * 37 % 1000);
    }
    return HWY_DYNAMIC_DISPATCH(step_all)(numbers.get(), neurons, steps);
}

std::int64_t run_bare_scatter(std::uint16_t neurons, std::size_t events, int steps) {
    struct Event {
        std::uint16_t target;
        std::uint16_t weight;
    };
    Random random(0, "scatter");
    std::vector<Event> all(events);
    for (Event& event : all) {
        event = {static_cast<std::uint16_t>(random.below(neurons)),
                 static_cast<std::uint16_t>(1 + random.below(20))};
    }
    std::vector<std::uint32_t> inputs(neurons);
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 4
        for (const Event& event : all) {
            inputs[event.target] += event.weight;
        }
    }
    return std::reduce(inputs.begin(), inputs.end(), std::int64_t{0});
}

} // namespace sspmap::benchmark
#endif
