#pragma once

#include <map>

#include "nef/fabric/loihi.hpp"

namespace sspmap::nef {

/// The linear primitives and the product in Loihi 2's graded neurons. Ensembles stay LIF neurons, and signals
/// are converted where the two meet.
///
/// Ranges are proved by scale. Every wire lies in [-1, 1] and is sent with 11 fraction bits, so a product, a
/// weighted sum and a full memory each reach 2^22 at most: half of what a 24-bit payload holds.
class GradedFabric : public LoihiFabric {
public:
    using LoihiFabric::LoihiFabric;

protected:
    using LoihiFabric::list_grades;
    using LoihiFabric::place;

    [[nodiscard]] int line_bits(const HostLine& line) const override;
    void add_own_lines(std::vector<HostLine>& lines) override;
    [[nodiscard]] Signal for_neurons(Signal signal, double gain, double bound) override;

    Grades list_grades(const unit::Product& product) override;
    Grades list_grades(const unit::Relay& relay) override;
    Grades list_grades(const unit::Gate& gate) override;
    Grades list_grades(const unit::Memory& memory) override;
    Grades list_grades(const unit::Flow& flow) override;
    Block place(const unit::Product& product, const Grade& grade) override;
    Block place(const unit::Relay& relay, const Grade& grade) override;
    Block place(const unit::Gate& gate, const Grade& grade) override;
    Block place(const unit::Memory& memory, const Grade& grade) override;
    Block place(const unit::Flow& flow, const Grade& grade) override;

private:
    /// One neuron that sends its first input, times `payloads` and rounded, while its second is 1.
    [[nodiscard]] Block scaler(double payloads, const std::string& role);
    /// A neuron whose payload is the running sum of its input, times `payloads`.
    [[nodiscard]] EnsembleId accumulator(double payloads, const std::string& role);
    [[nodiscard]] EnsembleId add_graded(DesignId design, double payload_unit, bool wide);

    /// The same value from channels of 11 bits: wide ones are shifted down, and spikes are smoothed.
    /// What is only summed over time needs no smoothing, and is better without its lag.
    [[nodiscard]] Signal narrowed(const Signal& signal, bool smooth = true);
    [[nodiscard]] Signal shifted(ChannelId wide);
    [[nodiscard]] Signal converted(ChannelId spikes, bool smooth);
    /// The same value from one channel on which 1 is `payloads`.
    [[nodiscard]] Signal rescaled(const Signal& signal, double payloads);

    [[nodiscard]] double memory_payloads(const unit::Memory& memory) const;
    [[nodiscard]] double flow_payloads(const unit::Flow& flow) const;

    Signal tick_;
    std::map<ChannelId, Signal> shifted_;
    std::map<std::pair<ChannelId, bool>, Signal> converted_;
};

} // namespace sspmap::nef
