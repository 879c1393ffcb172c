#include "tools/devices/nir.hpp"

#include <fmt/core.h>

#include "backends/lava/files.hpp"
#include "backends/nir/convert.hpp"
#include "backends/nir/files.hpp"
#include "tools/devices/lava_job.hpp"

namespace sspmap::devices {
namespace {

void require_no_overflow(const backends::loihi::Image& image, const emulator::Usage& usage) {
    for (std::size_t owner = 0; owner < usage.owners.size(); ++owner) {
        if (usage.owners[owner].overflows > 0) {
            throw UserError(
                {},
                fmt::format("node \"{}\" overflows on these rows, and NIR's neurons neither wrap nor "
                            "saturate as the chip's do",
                            image.owners.at(owner)),
                "keep the rows within the model's ranges, or export with `--format lava`");
        }
    }
}

} // namespace

void export_nir(const backends::loihi::Image& image, const Drive& drive, FolderWriter& folder) {
    require_neurons(image);
    const backends::nir::Graph graph = backends::nir::convert(image);
    if (drive) {
        const EmulatedJob job = emulate_job(image, drive, folder.reserve(backends::lava::stimulus_file),
                                            folder.reserve(backends::lava::expected_file));
        require_no_overflow(image, job.usage);
        backends::nir::write_stepper(folder);
    }
    backends::nir::write_model(graph, folder);
}

} // namespace sspmap::devices
