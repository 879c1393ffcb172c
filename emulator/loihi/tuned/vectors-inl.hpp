// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_VECTORS_INL
#undef SSPMAP_LOIHI_VECTORS_INL
#else
#define SSPMAP_LOIHI_VECTORS_INL
#endif

#include <array>
#include <bit>

#include <hwy/highway.h>

#include "emulator/loihi/tuned/history.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A vector spans at most one cache line, which is how the arrays are aligned.
using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Counts = hn::RebindToUnsigned<Floats>;
inline constexpr std::uint32_t vector_lanes = hn::MaxLanes(Floats());

/// One number for each step of a batch.
template <typename T>
struct alignas(64) ByStep : std::array<T, Batch::longest> {};

/// A loop that is always unrolled, so that the arrays which it indexes can stay in registers.
template <std::size_t count, typename Body>
HWY_INLINE void for_each_index(const Body& body) {
#pragma GCC unroll 8
    for (std::size_t at = 0; at < count; ++at) {
        body(at);
    }
}

/// Loads floats that a Pool keeps as bits.
HWY_INLINE hn::Vec<Floats> load_floats(const std::int32_t* bits) {
    return hn::BitCast(Floats(), hn::Load(Ints(), bits));
}

/// Lava's decay, if rounding is set toward zero.
HWY_INLINE hn::Vec<Floats> decay(hn::Vec<Floats> value, hn::Vec<Floats> kept) {
    return hn::Trunc(hn::Mul(value, kept));
}

/// Writes `first` plus the place of each set bit, and perhaps a few numbers more. Returns the end of the real
/// ones.
HWY_INLINE std::uint32_t* list_bits(Bits bits, std::uint32_t first, std::uint32_t* list) {
    // Several at a time, because the end of a loop over the bits is a branch that cannot be predicted.
    constexpr int stride = 8;
    std::uint32_t* const end = list + std::popcount(bits);
    for (; list < end; list += stride) {
#pragma GCC unroll 8
        for (int at = 0; at < stride; ++at) {
            list[at] = first + std::countr_zero(bits | bit_of(word_lanes - 1));
            bits &= bits - 1;
        }
    }
    return end;
}

template <typename Tag>
HWY_INLINE Bits bits_of(Tag tag, hn::Mask<Tag> mask) {
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(tag, mask, bytes);
    return Bits{bytes[0]} | Bits{bytes[1]} << 8U;
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
