#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <unordered_map>

#include "emulator/loihi/tuned/layout.hpp"

namespace sspmap::emulator::loihi::tuned {

/// Keeps equal arrays once, so that the weights and parameters of repeated ensembles stay in the cache.
/// Arrays of whole vectors stay aligned.
class Pool {
public:
    explicit Pool(AlignedVector<std::int32_t>& values) : values_(values) {}

    [[nodiscard]] std::int32_t operator[](std::size_t place) const { return values_[place]; }

    std::uint32_t place_of(std::span<const std::int32_t> array) {
        const std::string_view bytes(reinterpret_cast<const char*>(array.data()), array.size_bytes());
        std::uint32_t& place =
            places_.try_emplace(std::hash<std::string_view>()(bytes), values_.size()).first->second;
        if (place + array.size() > values_.size() ||
            !std::equal(array.begin(), array.end(), values_.begin() + place)) {
            place = values_.size();
            values_.insert(values_.end(), array.begin(), array.end());
        }
        return place;
    }

private:
    AlignedVector<std::int32_t>& values_;
    std::unordered_map<std::size_t, std::uint32_t> places_; ///< by hash
};

} // namespace sspmap::emulator::loihi::tuned
