#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <vector>

#include "backends/loihi/image.hpp"

namespace sspmap::emulator::loihi::tuned {

using backends::loihi::SourceId;

/// A source's place in the tuned emulator's arrays. Lanes come in words of 64, whose spikes are the bits of
/// one integer. The host, each core and each large population start on a new word.
using Lane = std::uint32_t;
using Bits = std::uint64_t;
inline constexpr std::uint32_t word_lanes = 64;

[[nodiscard]] inline Bits bit_of(Lane lane) {
    return Bits{1} << (lane % word_lanes);
}

template <typename T>
struct CacheLineAllocator {
    using value_type = T;
    static constexpr std::align_val_t alignment{64};

    CacheLineAllocator() = default;
    template <typename U>
    explicit CacheLineAllocator(const CacheLineAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
    void deallocate(T* items, std::size_t /*count*/) { ::operator delete(items, alignment); }
    bool operator==(const CacheLineAllocator&) const = default;
};

template <typename T>
using AlignedVector = std::vector<T, CacheLineAllocator<T>>;

struct Word {
    static constexpr std::uint32_t plain = std::numeric_limits<std::uint32_t>::max();

    SourceId first_source = 0;
    std::uint32_t sources = 0;
    std::uint32_t core = 0;             ///< unless it is the host's
    std::uint32_t graded_index = plain; ///< its place among the words that send payloads

    [[nodiscard]] bool graded() const { return graded_index != plain; }
};

/// Which source is in which lane.
struct Layout {
    explicit Layout(const backends::loihi::Image& image);

    [[nodiscard]] std::uint32_t host_words() const { return first_words.front(); }
    /// The SourceId of a core's first neuron. For the number of cores it is the number of sources.
    [[nodiscard]] SourceId first_source(std::size_t core) const {
        return first_words[core] < words.size() ? words[first_words[core]].first_source : lanes.size();
    }
    [[nodiscard]] std::size_t lane_count() const { return words.size() * word_lanes; }

    std::vector<Word> words;
    std::vector<std::uint32_t> first_words; ///< of each core, and then the number of words
    std::vector<Lane> lanes;                ///< of each source
    std::uint32_t graded_words = 0;
};

} // namespace sspmap::emulator::loihi::tuned
