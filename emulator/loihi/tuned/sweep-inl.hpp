// Highway includes this once for each instruction set, so the guard toggles.
#if defined(SSPMAP_LOIHI_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SSPMAP_LOIHI_SWEEP_INL
#undef SSPMAP_LOIHI_SWEEP_INL
#else
#define SSPMAP_LOIHI_SWEEP_INL
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "emulator/loihi/tuned/kernels.hpp"
#include "emulator/loihi/tuned/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE {

inline constexpr std::uint32_t block_lanes = Sweep::block_lanes(vector_lanes);
inline constexpr std::uint32_t block_vectors = block_lanes / vector_lanes;

using Shorts = hn::CappedTag<std::uint16_t, 32>;

/// Writes a window's spikes at each step. Returns its sources that may have spiked in the batch.
HWY_INLINE std::uint16_t fetch(const Sweep::Window& window, const History& history, Batch batch,
                               ByStep<std::uint16_t>& spikes) {
    const hn::CappedTag<Bits, 8> words;
    const hn::Rebind<std::uint16_t, decltype(words)> narrow;
    const std::uint32_t word = window.first_source / word_lanes;
    const std::uint32_t slot = batch.first_slot - window.steps_back;
    const Bits* const low = history.bits(word) + slot;
    const Bits* const high = window.spans_words ? history.bits(word + 1) + slot : low;
    const auto down = hn::Set(words, window.first_source % word_lanes);
    const auto up = hn::Set(words, word_lanes - 1 - window.first_source % word_lanes);
    auto seen = hn::Zero(words);
#pragma GCC unroll 4
    for (std::size_t step = 0; step < batch.steps; step += hn::Lanes(words)) {
        const auto sent = hn::Or(hn::Shr(hn::LoadU(words, low + step), down),
                                 hn::Shl(hn::ShiftLeft<1>(hn::LoadU(words, high + step)), up));
        seen = hn::Or(seen, sent);
        hn::StoreU(hn::TruncateTo(narrow, sent), narrow, &spikes[step]);
    }
    alignas(64) std::array<Bits, hn::MaxLanes(words)> seen_by_lane;
    hn::Store(seen, words, seen_by_lane.data());
    return std::reduce(seen_by_lane.begin(), seen_by_lane.end(), Bits{0}, std::bit_or());
}

/// What `fetch` gave for each window of a sweep.
struct Fetched {
    std::array<ByStep<std::uint16_t>, Sweep::most_windows(vector_lanes)> spikes;
    std::array<std::uint16_t, Sweep::most_windows(vector_lanes)> seen;
};

/// A table, and where the row for each step is in it.
struct Rows {
    ByStep<std::uint16_t> places;
    const std::int32_t* table;

    /// Sets the places from `pattern_at(step)`, which gives the patterns of a vector of steps.
    HWY_INLINE void set(const std::int32_t* rows, const auto& pattern_at) {
        table = rows;
#pragma GCC unroll 8
        for (std::size_t step = 0; step < Batch::longest; step += hn::Lanes(Shorts())) {
            hn::Store(hn::ShiftLeft<std::countr_zero(vector_lanes)>(pattern_at(step)), Shorts(),
                      &places[step]);
        }
    }

    HWY_INLINE void set(const Sweep::Table& source, const std::int32_t* rows, const Fetched& fetched) {
        const Shorts shorts;
        const std::uint16_t* const spikes = fetched.spikes[source.window].data();
        const int shift = source.shift;
        const auto mask = hn::Set(shorts, source.mask);
        set(rows + source.first_row, [&](std::size_t step) HWY_ATTR {
            return hn::And(hn::ShiftRightSame(hn::Load(shorts, spikes + step), shift), mask);
        });
    }
};

/// The input of one vector at each step, as the sum of two rows.
class VectorInput {
public:
    [[nodiscard]] const Rows& operator[](std::size_t index) const { return rows_[index]; }

    /// `rows` starts with a row of zeros.
    HWY_INLINE void gather(std::span<const Sweep::Table> tables, const std::int32_t* rows,
                           const Fetched& fetched, std::size_t steps) {
        if (tables.size() == 2) {
            rows_[0].set(tables[0], rows, fetched);
            rows_[1].set(tables[1], rows, fetched);
        } else {
            gather_any(tables, rows, fetched, steps);
        }
    }

private:
    static constexpr std::size_t most_rows = 5;

    HWY_NOINLINE void gather_any(std::span<const Sweep::Table> tables, const std::int32_t* rows,
                                 const Fetched& fetched, std::size_t steps) {
        std::size_t count = 0;
        for (const Sweep::Table& table : tables) {
            if ((fetched.seen[table.window] >> table.shift & table.mask) != 0) {
                count = count == rows_.size() ? fold<most_rows>(steps) : count;
                rows_[count++].set(table, rows, fetched);
            }
        }
        // The last table need not be added to the others here.
        if (count > 2) {
            const Rows& last = rows_[count - 1];
            count == 3 ? fold<2>(steps) : count == 4 ? fold<3>(steps) : fold<4>(steps);
            rows_[1] = last;
        }
        for (; count < 2; ++count) {
            rows_[count].set(rows, [](std::size_t /*step*/) HWY_ATTR { return hn::Zero(Shorts()); });
        }
    }

    /// Replaces the first tables by their sum, and returns how many that leaves.
    template <std::size_t count>
    HWY_NOINLINE std::size_t fold(std::size_t steps) {
        const std::int32_t* tables[count];
        for_each_index<count>([&](auto at) HWY_ATTR { tables[at] = rows_[at].table; });
#pragma GCC unroll 2
        for (std::size_t step = 0; step < steps; ++step) {
            auto sum = load_floats(tables[0] + rows_[0].places[step]);
            for_each_index<count - 1>([&](auto at) HWY_ATTR {
                sum = hn::Add(sum, load_floats(tables[at + 1] + rows_[at + 1].places[step]));
            });
            hn::Store(hn::BitCast(Ints(), sum), Ints(), &sums_[step * vector_lanes]);
        }
        rows_[0].set(sums_.data(), [](std::size_t step) HWY_ATTR { return hn::Iota(Shorts(), step); });
        return 1;
    }

    std::array<Rows, most_rows> rows_;
    alignas(64) std::array<std::int32_t, Batch::longest * vector_lanes> sums_;
};

using BlockInput = std::array<VectorInput, block_vectors>;

/// The update of nef::loihi::step, for neurons that cannot overflow. Rounding must be set toward zero.
///
/// Between steps a neuron keeps what will be left of its current, with its weight to itself, and what will
/// be left of its voltage. Its bias is taken from its threshold instead of being added at each step.
HWY_NOINLINE HWY_FLATTEN inline void sweep_block(Lane first_lane, const BlockInput& input, Neurons& neurons,
                                                 Bits* sent, std::size_t steps) {
    using Vector = hn::Vec<Floats>;
    const Floats floats;
    const Ints ints;
    const std::uint32_t offset = first_lane % word_lanes;
    const WordParameters& own = neurons.parameters(first_lane / word_lanes);
    float* const currents = &neurons.state(first_lane / word_lanes).currents[offset];
    float* const voltages = &neurons.state(first_lane / word_lanes).voltages[offset];
    std::int32_t* const owed = neurons.inputs() + first_lane;
    const std::int32_t* const biases = neurons.row(own.bias) + offset;
    const std::int32_t* const self_weights = neurons.row(own.self_weight) + offset;
    const Vector current_kept = hn::Set(floats, std::bit_cast<float>(*neurons.row(own.current_kept)));
    const Vector voltage_kept = hn::Set(floats, std::bit_cast<float>(*neurons.row(own.voltage_kept)));
    const auto scaled = [&](const std::int32_t* weights) HWY_ATTR {
        return hn::Mul(hn::ConvertTo(floats, hn::Load(ints, weights)),
                       hn::Set(floats, nef::loihi::input_scale));
    };

    Vector current_left[block_vectors], voltage_left[block_vectors];
    Vector levels[block_vectors], returned[block_vectors], bias_terms[block_vectors];
    const std::int32_t* tables[block_vectors][2];
    for_each_index<block_vectors>([&](auto at) HWY_ATTR {
        const std::size_t lane = at * vector_lanes;
        const Vector bias = load_floats(biases + lane);
        current_left[at] =
            hn::Add(decay(hn::Load(floats, currents + lane), current_kept), scaled(owed + lane));
        voltage_left[at] = decay(hn::Load(floats, voltages + lane), voltage_kept);
        levels[at] = hn::Sub(load_floats(neurons.row(own.threshold) + offset + lane), bias);
        returned[at] = scaled(self_weights + lane);
        // A bias and a decay have 12 bits each, so their product is exact.
        bias_terms[at] = HWY_NATIVE_FMA ? hn::Mul(bias, voltage_kept) : bias;
        tables[at][0] = input[at][0].table;
        tables[at][1] = input[at][1].table;
    });
    const auto step_with = [&](std::size_t step, const auto& keep) HWY_ATTR {
        Vector current[block_vectors], charge[block_vectors];
        for_each_index<block_vectors>([&](auto at) HWY_ATTR {
            current[at] =
                hn::Add(current_left[at], hn::Add(load_floats(tables[at][0] + input[at][0].places[step]),
                                                  load_floats(tables[at][1] + input[at][1].places[step])));
            charge[at] = hn::Add(voltage_left[at], current[at]);
        });
        Bits spikes = 0;
        for_each_index<block_vectors>([&](auto at) HWY_ATTR {
            const auto spiked = hn::Gt(charge[at], levels[at]);
            keep(at, current[at], charge[at], spiked);
            spikes |= bits_of(floats, spiked) << (at * vector_lanes);
        });
        static_assert(std::endian::native == std::endian::little);
        hwy::CopyBytes<block_lanes / 8>(&spikes, reinterpret_cast<std::byte*>(sent + step) + offset / 8);
    };
    for (std::size_t step = 0; step + 1 < steps; ++step) {
        step_with(step, [&](auto at, Vector current, Vector charge, auto spiked) HWY_ATTR {
            current_left[at] =
                hn::Add(decay(current, current_kept), hn::IfThenElseZero(spiked, returned[at]));
            voltage_left[at] = hn::IfThenZeroElse(
                spiked, HWY_NATIVE_FMA ? hn::Trunc(hn::MulAdd(charge, voltage_kept, bias_terms[at]))
                                       : decay(hn::Add(charge, bias_terms[at]), voltage_kept));
        });
    }
    step_with(steps - 1, [&](auto at, Vector current, Vector charge, auto spiked) HWY_ATTR {
        const std::size_t lane = at * vector_lanes;
        hn::Store(current, floats, currents + lane);
        hn::Store(hn::IfThenZeroElse(spiked, hn::Add(charge, load_floats(biases + lane))), floats,
                  voltages + lane);
        hn::Store(hn::BitCast(ints, hn::IfThenElseZero(spiked, load_floats(self_weights + lane))), ints,
                  owed + lane);
    });
}

HWY_NOINLINE HWY_FLATTEN inline void sweep_blocks(const Sweep& sweep, const std::int32_t* rows,
                                                  Neurons& neurons, History& history, Batch batch) {
    Fetched fetched;
    for (std::size_t window = 0; window < sweep.windows.size(); ++window) {
        fetched.seen[window] = fetch(sweep.windows[window], history, batch, fetched.spikes[window]);
    }
    BlockInput input;
    auto end = sweep.table_ends.begin();
    std::uint32_t first = 0;
    for (const Lane block : sweep.blocks) {
        for (VectorInput& vector : input) {
            vector.gather(std::span(sweep.tables).subspan(first, *end - first), rows, fetched, batch.steps);
            first = *end++;
        }
        sweep_block(block, input, neurons, history.bits(block / word_lanes) + batch.first_slot, batch.steps);
    }
}

} // namespace sspmap::emulator::loihi::tuned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
