#include "backends/spinnaker/requests.hpp"

#include <array>

#include <zlib.h>

namespace sspmap::backends::spinnaker {

Stamp::Stamp(const Image& image) {
    for (const Core& core : image.cores) {
        add(core.memory.bytes()).add<std::uint32_t>(core.lines).add<std::uint32_t>(core.probes);
    }
    for (const Router& router : image.routers) {
        add<mapping::spinnaker::RouteEntry>(router.table);
    }
    add<double>(image.probe_units);
}

Stamp& Stamp::add(Request request, std::size_t amount, std::span<const std::byte> data) {
    const std::array head{static_cast<std::uint32_t>(request), static_cast<std::uint32_t>(amount)};
    return add<std::uint32_t>(head).add_bytes(data);
}

Stamp& Stamp::add_bytes(std::span<const std::byte> bytes) {
    // zlib takes a null pointer as a request to start again.
    if (!bytes.empty()) {
        value_ = crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
    return *this;
}

} // namespace sspmap::backends::spinnaker
