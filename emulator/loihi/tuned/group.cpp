#include "emulator/loihi/tuned/group.hpp"

#include <algorithm>
#include <tuple>

#include "emulator/loihi/graded_arithmetic.hpp"

namespace sspmap::emulator::loihi::tuned {

using namespace backends::loihi;

GroupBuilder::GroupBuilder(const Image& image, const Layout& layout, std::uint32_t vector_lanes,
                           AlignedVector<std::int32_t>& weights)
    : image_(image), layout_(layout), vector_lanes_(vector_lanes), weights_(weights), vectors_(layout),
      points_(layout) {}

Group GroupBuilder::build(std::span<const std::uint32_t> rising_words) {
    std::vector<Piece> pieces;
    for_each_piece(image_, layout_, rising_words, [&](const Piece& piece) {
        if (!pieces.empty() && pieces.back().source != piece.source) {
            add_axon(pieces);
            pieces.clear();
        }
        pieces.push_back(piece);
        pieces.back().target += piece.port * layout_.lane_count();
    });
    add_axon(pieces);
    return {{rising_words.begin(), rising_words.end()}, vectors_.take(), points_.take()};
}

void GroupBuilder::add_axon(std::span<Piece> pieces) {
    if (pieces.size() > 1) {
        std::ranges::sort(pieces, {},
                          [](const Piece& piece) { return std::pair(piece.steps_back, piece.target); });
    }
    for (auto first = pieces.begin(), next = first; first != pieces.end(); first = next) {
        Lane end = first->target + first->length;
        for (++next;
             next != pieces.end() && next->steps_back == first->steps_back && next->target < vector_end(end);
             ++next) {
            end = std::max(end, next->target + next->length);
        }
        add_joined({first, next}, end);
    }
}

void GroupBuilder::add_joined(std::span<const Piece> pieces, Lane end) {
    const Piece& first = pieces.front();
    const Lane start = vector_start(first.target);
    const std::uint32_t length = vector_end(end) - start;
    const auto add_up = [&] {
        row_.assign(length, 0);
        for (const Piece& piece : pieces) {
            for (std::uint32_t at = 0; at < piece.length; ++at) {
                std::int32_t& weight = row_[piece.target - start + at];
                weight = wrap32(std::int64_t{weight} + piece.weight(image_, at));
            }
        }
        return weights_.place_of(row_);
    };
    if (pieces.size() == 1 && first.length == 1) {
        points_.add(first.source, first.steps_back,
                    {first.target, static_cast<std::uint32_t>(first.weight(image_, 0))});
        return;
    }
    std::uint32_t first_weight = 0;
    if (pieces.size() == 1) {
        const std::uint64_t key = std::uint64_t{first.first_mantissa} << 32U | first.length << 16U |
                                  first.exponent << 8U | (first.target - start);
        const auto [known, fresh] = known_runs_.try_emplace(key);
        first_weight = known->second = fresh ? add_up() : known->second;
    } else {
        first_weight = add_up();
    }
    for (std::uint32_t at = 0; at < length; at += vector_lanes_) {
        vectors_.add(first.source, first.steps_back, {start + at, first_weight + at});
    }
}

} // namespace sspmap::emulator::loihi::tuned
