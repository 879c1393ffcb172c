#pragma once

#include <string>

#include "backends/spinnaker/image.hpp"

namespace sspmap::backends::spinnaker {

/// Throws a UserError that names `file` unless `holds`.
void require_sound(bool holds, const std::string& file, const char* problem);

/// Refuses an image on which the kernel would stray from its sections, or whose packets would go astray.
/// Whether it is fast enough is for inventory() to say.
void validate(const Image& image, const std::string& file);

} // namespace sspmap::backends::spinnaker
