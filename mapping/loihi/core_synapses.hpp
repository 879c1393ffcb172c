#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "mapping/loihi/senders.hpp"

namespace sspmap::mapping::loihi {

/// The input axons and synapse runs of a core as it fills, with a way back.
///
/// Neurons are counted within groups, one for each design on the core. A run that starts where another of the
/// same axon ends is joined to it, so a thousand one-neuron ensembles cost no more than one large one.
class CoreSynapses {
public:
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

    /// What two runs must share to be joined.
    struct Lane {
        std::uint16_t group = 0;
        std::uint8_t exponent = 0;
        std::uint8_t delay_steps = 0;
        std::uint32_t port = 0;

        bool operator==(const Lane&) const = default;
    };

    struct Axon {
        Source source = 0;
        std::uint32_t last_run = none;
    };

    struct JoinedRun {
        Lane lane;
        std::uint32_t axon = 0;
        std::uint32_t previous = none; ///< of the same axon
        std::uint32_t first_neuron = 0;
        std::uint32_t length = 0;
    };

    /// Mantissas of the weights' pool, at `offset` in a run. Any gaps between pieces hold zeros.
    struct Piece {
        std::uint32_t run = 0;
        std::uint32_t offset = 0;
        std::uint32_t first_mantissa = 0;
        std::uint32_t length = 0;
        std::uint32_t run_length_before = 0;
    };

    struct Mark {
        std::size_t axons = 0;
        std::size_t pieces = 0;
        std::int64_t words = 0;
        int synapse_bits = 0;
    };

    explicit CoreSynapses(Source sources) : axon_of_(sources, none) {}

    /// Makes sure that the source has an axon, and returns it.
    std::uint32_t connect(Source source) {
        if (axon_of_[source] == none) {
            axon_of_[source] = axons_.size();
            axons_.push_back({.source = source});
        }
        return axon_of_[source];
    }

    void add(Source source, const Lane& lane, std::uint32_t first_neuron, std::uint32_t first_mantissa,
             std::uint32_t length);
    /// The width of every synapse of the core, present and to come.
    void set_synapse_bits(int bits);

    [[nodiscard]] Mark mark() const { return {axons_.size(), pieces_.size(), words_, synapse_bits_}; }
    void roll_back(const Mark& mark);
    void clear();

    [[nodiscard]] std::int64_t words() const { return words_; }
    [[nodiscard]] const std::vector<Axon>& axons() const { return axons_; }
    [[nodiscard]] const std::vector<JoinedRun>& runs() const { return runs_; }
    [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

private:
    [[nodiscard]] std::uint32_t run_to_join(std::uint32_t axon, const Lane& lane,
                                            std::uint32_t first_neuron) const;

    std::vector<std::uint32_t> axon_of_; ///< [source]
    std::vector<Axon> axons_;
    std::vector<JoinedRun> runs_;
    std::vector<Piece> pieces_;
    std::int64_t words_ = 0;
    int synapse_bits_ = 0;
};

} // namespace sspmap::mapping::loihi
