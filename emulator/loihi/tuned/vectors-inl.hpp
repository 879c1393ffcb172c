// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_VECTORS_INL
#undef SSPMAP_LOIHI_VECTORS_INL
#else
#define SSPMAP_LOIHI_VECTORS_INL
#endif

#include <array>
#include <bit>

#include <hwy/cache_control.h>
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

/// The places of the set bits of each byte.
alignas(64) inline constexpr auto places_of_bits = [] {
    std::array<std::array<std::uint32_t, 8>, 256> places{};
    for (std::uint32_t byte = 0; byte < places.size(); ++byte) {
        for (std::uint32_t left = byte, at = 0; left != 0; left &= left - 1) {
            places[byte][at++] = std::countr_zero(left);
        }
    }
    return places;
}();

/// Writes `first` plus the place of each set bit, and up to 8 numbers more. Returns the end of the real ones.
/// It takes a byte at a time, because the end of a loop over the bits is a branch that cannot be predicted.
HWY_INLINE std::uint32_t* list_bits(Bits bits, std::uint32_t first, std::uint32_t* list) {
    const hn::CappedTag<std::uint32_t, 8> numbers;
    auto offset = hn::Set(numbers, first);
    for_each_index<8>([&](auto byte) HWY_ATTR {
        const std::size_t own = bits >> (8 * byte) & 0xFFU;
        for (std::size_t at = 0; at < 8; at += hn::Lanes(numbers)) {
            const auto places = hn::Load(numbers, &places_of_bits[own][at]);
            hn::StoreU(hn::Add(places, offset), numbers, list + at);
        }
        offset = hn::Add(offset, hn::Set(numbers, 8));
        list += std::popcount(own);
    });
    return list;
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
