#include "backends/loihi/line_encoder.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sspmap::backends::loihi {
namespace {

constexpr int spike_bits = 29; // the most that leaves room for a level plus a residual
constexpr std::int32_t spike_worth = 1 << spike_bits;
constexpr std::int32_t half_spike = spike_worth / 2;

} // namespace

SourceId count_host_sources(const Image& image) {
    return image.line_fraction_bits.size() + std::ranges::count(image.line_fraction_bits, 0);
}

LineEncoder::LineEncoder(const Image& image)
    : fraction_bits_(image.line_fraction_bits), levels_(fraction_bits_.size()),
      residuals_(fraction_bits_.size()) {}

void LineEncoder::hold(std::span<const double> levels) {
    if (levels.size() != levels_.size() ||
        std::ranges::any_of(levels, [](double x) { return std::isnan(x); })) {
        throw std::invalid_argument("each of the host's lines needs a level that is a number");
    }
    for (std::size_t line = 0; line < levels.size(); ++line) {
        const int bits = fraction_bits_[line] == 0 ? spike_bits : fraction_bits_[line];
        const auto unit = static_cast<double>(std::int64_t{1} << bits);
        const double scaled = std::clamp(levels[line], -1.0, 1.0) * unit;
        levels_[line] = static_cast<std::int32_t>(scaled + std::copysign(0.5, scaled));
    }
}

void LineEncoder::step(std::span<std::int32_t> sent) {
    std::size_t source = 0;
    for (std::size_t line = 0; line < levels_.size(); ++line) {
        if (fraction_bits_[line] != 0) {
            sent[source++] = levels_[line];
            continue;
        }
        // The residual stays in [-half, half), so it never makes a spike by itself.
        const std::int32_t owed = residuals_[line] + levels_[line];
        const std::int32_t on = owed >= half_spike ? 1 : 0;
        const std::int32_t off = owed < -half_spike ? 1 : 0;
        residuals_[line] = owed - (on - off) * spike_worth;
        sent[source++] = on;
        sent[source++] = off;
    }
}

void LineEncoder::pace(SourcePacing& pacing) const {
    constexpr std::uint32_t scale = SourcePacing::turn / spike_worth;
    std::size_t source = 0;
    const auto add = [&](std::uint32_t phase, std::uint32_t rate, std::int32_t payload) {
        pacing.phases[source] = phase * scale;
        pacing.rates[source] = rate * scale;
        pacing.payloads[source++] = payload;
    };
    for (std::size_t line = 0; line < levels_.size(); ++line) {
        const std::int32_t level = levels_[line];
        if (fraction_bits_[line] != 0) {
            add(0, level == 0 ? 0 : spike_worth, level);
        } else {
            add(half_spike + residuals_[line], std::max(level, 0), 1);
            add(half_spike - 1 - residuals_[line], std::max(-level, 0), 1);
        }
    }
}

void LineEncoder::skip(std::uint32_t steps) {
    for (std::size_t line = 0; line < levels_.size(); ++line) {
        const std::int64_t owed = residuals_[line] + std::int64_t{levels_[line]} * steps;
        residuals_[line] =
            fraction_bits_[line] != 0
                ? 0
                : static_cast<std::int32_t>((owed + half_spike) & (spike_worth - 1)) - half_spike;
    }
}

void LineEncoder::archive(StateArchive& state) {
    state.array(residuals_);
    StateArchive::require(std::ranges::all_of(
        residuals_, [](std::int32_t residual) { return residual >= -half_spike && residual < half_spike; }));
}

} // namespace sspmap::backends::loihi
