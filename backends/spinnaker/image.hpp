#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mapping/spinnaker/machine.hpp"

/// Exactly what the files of a SpiNNaker configuration hold.
namespace sspmap::backends::spinnaker {

using mapping::spinnaker::ChipAt;
using mapping::spinnaker::Machine;
using mapping::spinnaker::read_machine;

struct Image {
    Machine machine;
    std::vector<std::string> owners; ///< the model's nodes
};

} // namespace sspmap::backends::spinnaker
