#pragma once

#include "nef/fabric/fabric.hpp"

namespace sspmap::nef {

/// The primitives in Lava's LIF neurons alone.
class LoihiFabric : public Fabric {
public:
    using Fabric::Fabric;

protected:
    using Fabric::list_grades;
    using Fabric::place;

    [[nodiscard]] int line_bits(const HostLine& /*line*/) const override { return 0; }
    [[nodiscard]] Block bank(int levels, const std::string& role) override;
    [[nodiscard]] Block sluice(int levels) override;
    [[nodiscard]] Block rails() override;
    [[nodiscard]] double bank_lag_steps() const override { return 0; }
    [[nodiscard]] double bank_spike_power(int /*levels*/, int /*layers*/) const override { return 1; }
    [[nodiscard]] ProductStyle style_of(const unit::Product& product) const override;

    Grades list_grades(const unit::Memory& memory) override;
    Grades list_grades(const unit::Flow& flow) override;
    Block place(const unit::Relay& relay, const Grade& grade) override;
    Block place(const unit::Memory& memory, const Grade& grade) override;
    Block place(const unit::Flow& flow, const Grade& grade) override;

private:
    /// A bank in which each spike's charge returns, in equal parts, after each of `delays`.
    [[nodiscard]] Block charge_bank(int levels, double charge, const std::string& role,
                                    const std::vector<int>& delays);
    [[nodiscard]] Block divider(int ratio);

    struct Ring {
        double spikes = 1; ///< in flight at full scale
        int ratio = 1;
    };
    [[nodiscard]] Ring ring_for(const unit::Memory& memory, int levels) const;

    struct Loop {
        int taps = 1;
        double spikes = 1; ///< in flight at a state of 1
        int gate_levels = 1;
    };
    [[nodiscard]] Loop loop_for(const unit::Flow& flow, int levels) const;
};

} // namespace sspmap::nef
