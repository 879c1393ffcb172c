#include "tools/devices/spinnaker.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

#include <fmt/core.h>

#include "backends/spinnaker/export.hpp"
#include "backends/spinnaker/recording.hpp"
#include "frontend/support/files.hpp"
#include "tools/devices/loader.hpp"

namespace sspmap::devices {
namespace {

namespace spinnaker = backends::spinnaker;

constexpr std::string_view scheme = "spinnaker://";
constexpr int highest_port = 65535;

/// Never empty, and never mistaken for a flag.
bool is_host(std::string_view host) {
    const auto allowed = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
    };
    return !host.empty() && host.front() != '-' && std::ranges::all_of(host, allowed);
}

bool parse_port(std::string_view text, int& port) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
    return error == std::errc{} && end == text.data() + text.size() && port >= 1 && port <= highest_port;
}

void require_success(const ChildResult& result, const SpinnakerOptions& options) {
    const std::string said = last_words(result);
    if (result.ending == ChildResult::Ending::NotStarted) {
        throw UserError({}, fmt::format("SpiNNMan's interpreter {} {}", default_python(), result.describe()),
                        "set SSPMAP_PYTHON to a Python that has SpiNNMan 7.4.1");
    }
    if (result.ending == ChildResult::Ending::Stalled) {
        throw std::runtime_error(
            fmt::format("the board at {} made no progress for {} s, and the run was stopped\n"
                        "  hint: if it is only slow, allow more with --device-timeout",
                        options.host, options.stall_seconds));
    }
    if (result.ending == ChildResult::Ending::Exited && result.code == loader_refused && !said.empty()) {
        throw UserError(
            {}, said,
            "SSPMAP_PYTHON names the interpreter, and `sspmap export --format spinnaker` writes the "
            "loader, run_spinnaker.py");
    }
    if (!result.succeeded()) {
        throw std::runtime_error(
            fmt::format("the SpiNNaker loader {}{}{}", result.describe(), said.empty() ? "" : ":\n", said));
    }
}

} // namespace

SpinnakerOptions parse_spinnaker_device(std::string_view device) {
    const std::string_view place = device.starts_with(scheme) ? device.substr(scheme.size()) : "";
    const std::size_t colon = place.find(':');
    SpinnakerOptions options{.host = std::string(place.substr(0, colon))};
    if (!is_host(options.host) ||
        (colon != std::string_view::npos && !parse_port(place.substr(colon + 1), options.port))) {
        throw UserError({}, fmt::format("a SpiNNaker program cannot run on the device \"{}\"", device),
                        "use emulator, or spinnaker://HOST[:PORT] with a host name or an IPv4 address");
    }
    return options;
}

void export_spinnaker(const spinnaker::Image& image, const Drive& drive, FolderWriter& folder) {
    spinnaker::write_export(image, drive, folder);
}

std::unique_ptr<nef::Device> run_spinnaker(const spinnaker::Image& image, const Drive& drive,
                                           const SpinnakerOptions& options) {
    const TemporaryFolder scratch;
    const std::filesystem::path folder = scratch.path() / "spinnaker";
    FolderWriter writer(folder);
    export_spinnaker(image, drive, writer);
    writer.commit();

    ChildProgram loader = python_loader(default_python(), folder / spinnaker::loader_file,
                                        options.stall_seconds, options.on_progress);
    loader.arguments.insert(loader.arguments.end(),
                            {"run", options.host, "--port", std::to_string(options.port)});
    loader.on_line = [&options, progress = loader.on_line](std::string_view line) {
        if (options.report && line.starts_with("self-test")) {
            options.report(std::string(line));
        }
        progress(line);
    };
    require_success(run_child(loader), options);
    return open_spinnaker_recording(image, folder / spinnaker::recording_file);
}

std::unique_ptr<nef::Device> open_spinnaker_recording(const spinnaker::Image& image,
                                                      const std::filesystem::path& file) {
    return spinnaker::open_recording(image, file);
}

} // namespace sspmap::devices
