// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_VECTORS_INL
#undef SSPMAP_LOIHI_VECTORS_INL
#else
#define SSPMAP_LOIHI_VECTORS_INL
#endif

#include <bit>
#include <cstring>

#include <hwy/highway.h>

#include "emulator/loihi/tuned/layout.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A vector spans at most one cache line, which is how the arrays are aligned.
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Counts = hn::RebindToUnsigned<Floats>;

template <typename Tag>
HWY_INLINE Bits bits_of(Tag tag, hn::Mask<Tag> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(tag, mask, bytes);
    return Bits{bytes[0]} | Bits{bytes[1]} << 8U;
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
