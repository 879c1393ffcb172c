#pragma once

#include <functional>

#include "nef/device.hpp"

namespace sspmap::devices {

/// Runs a whole job on a device: loads any saved weights, then sends every row. What it sends never depends
/// on what comes back, so the same job can be exported, run elsewhere, and decoded from the recording.
using Drive = std::function<void(nef::Device&)>;

} // namespace sspmap::devices
