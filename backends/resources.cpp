#include "backends/resources.hpp"

#include <fmt/core.h>

#include "frontend/support/error.hpp"

namespace sspmap::backends {

void require_within_limits(const Inventory& inventory) {
    for (const Resource& resource : inventory.resources) {
        if (resource.used > resource.available) {
            throw UserError(
                {},
                fmt::format("the configuration does not fit the chip: {} needs {} {}, and the limit is {}",
                            resource.where, resource.used, resource.name, resource.available),
                "compile the model again");
        }
    }
}

} // namespace sspmap::backends
