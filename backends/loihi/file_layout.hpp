#pragma once

#include <array>
#include <cstdint>

/// The names that the writer and the reader of a configuration share.
namespace sspmap::backends::loihi::layout {

inline constexpr const char* format = "sspmap-loihi";
inline constexpr std::int64_t version = 1;
inline constexpr const char* manifest = "loihi.json";
inline constexpr std::array<const char*, 3> neuron_kinds{"lif", "sum", "product"}; ///< by NeuronKind

/// A two-dimensional array of T.
template <typename T, std::size_t Columns>
struct Table {
    const char* file;
};

inline constexpr Table<std::int32_t, 1> lines{"loihi_lines.npy"};
inline constexpr Table<std::int16_t, 4> neurons{"loihi_neurons.npy"};
inline constexpr Table<std::uint32_t, 2> axons{"loihi_axons.npy"};
inline constexpr Table<std::uint16_t, 5> runs{"loihi_runs.npy"};
inline constexpr Table<std::uint32_t, 1> run_starts{"loihi_run_starts.npy"};
inline constexpr Table<std::int8_t, 1> mantissas{"loihi_mantissas.npy"};
inline constexpr Table<std::uint32_t, 1> learned_pre{"loihi_learned_pre.npy"};
inline constexpr Table<std::int32_t, 5> learned_post{"loihi_learned_post.npy"};
inline constexpr Table<std::int32_t, 3> probes{"loihi_probes.npy"};
inline constexpr Table<double, 1> probe_scales{"loihi_probe_scales.npy"};

} // namespace sspmap::backends::loihi::layout
