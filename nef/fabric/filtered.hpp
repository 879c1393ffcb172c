#pragma once

#include "nef/fabric/fabric.hpp"

namespace sspmap::nef {

/// The primitives in the neurons of the SpiNNaker kernel, whose input filters can accumulate exactly.
class FilteredFabric : public Fabric {
public:
    using Fabric::Fabric;

protected:
    using Fabric::list_grades;
    using Fabric::place;

    [[nodiscard]] int line_bits(const HostLine& /*line*/) const override { return 15; }
    [[nodiscard]] Block bank(int levels, const std::string& role) override;
    [[nodiscard]] Block sluice(int levels) override;
    [[nodiscard]] Block rails() override;
    [[nodiscard]] double bank_lag_steps() const override;
    [[nodiscard]] double bank_spike_power(int levels, int layers) const override;
    [[nodiscard]] ProductStyle style_of(const unit::Product& product) const override;

    Grades list_grades(const unit::Memory& memory) override;
    Grades list_grades(const unit::Flow& flow) override;
    Block place(const unit::Memory& memory, const Grade& grade) override;
    Block place(const unit::Flow& flow, const Grade& grade) override;

private:
    [[nodiscard]] Block filtered_bank(int levels, const std::string& role, double pole);
    [[nodiscard]] int gate_levels(const unit::Flow& flow, int levels) const;
};

} // namespace sspmap::nef
