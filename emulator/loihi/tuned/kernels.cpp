#include "emulator/loihi/tuned/kernels.hpp"

#include <cfenv>

// The kernels keep arrays of vectors, which need a size that is known when compiling.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/loihi/tuned/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "emulator/loihi/tuned/learning-inl.hpp"
#include "emulator/loihi/tuned/loads-inl.hpp"
#include "emulator/loihi/tuned/probes-inl.hpp"
#include "emulator/loihi/tuned/sources-inl.hpp"
#include "emulator/loihi/tuned/sweep-inl.hpp"
#include "emulator/loihi/tuned/synapses-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

// No float is touched here, only in calls that are not inlined, so none is moved past a change of rounding.
template <typename Work>
void rounding_toward_zero(const Work& work) {
    const int rounding = std::fegetround();
    std::fesetround(FE_TOWARDZERO);
    work();
    std::fesetround(rounding);
}

void step_group(const Group& group, std::span<Learning> learning, const std::int32_t* weights,
                Neurons& neurons, History& history, Batch batch) {
    rounding_toward_zero([&] {
        for (std::uint32_t slot = batch.first_slot; slot < batch.first_slot + batch.steps; ++slot) {
            add_vectors(group.vectors, weights, history, slot, neurons.inputs());
            add_points(group.points, history, slot, neurons.inputs());
            update(group, neurons, history, slot);
            for (Learning& block : learning) {
                learn(block, history, slot, neurons.inputs());
            }
        }
    });
}

void run_sweep(const Sweep& sweep, const std::int32_t* tables, Neurons& neurons, History& history,
               Batch batch) {
    rounding_toward_zero([&] { sweep_blocks(sweep, tables, neurons, history, batch); });
}

Kernels kernels() {
    return {vector_lanes, send_from_host, step_group, learn, run_sweep, read, weigh, count, find_loads};
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sspmap::emulator::loihi::tuned {

HWY_EXPORT(kernels);

Kernels choose_kernels() {
    return HWY_DYNAMIC_DISPATCH(kernels)();
}

} // namespace sspmap::emulator::loihi::tuned
#endif
