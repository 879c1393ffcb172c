#include "tools/devices/loader.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace sspmap::devices {

std::string default_python() {
    const char* named = std::getenv("SSPMAP_PYTHON");
    return named != nullptr && *named != '\0' ? named : "python3";
}

ChildProgram python_loader(const std::string& python, const std::filesystem::path& script,
                           double stall_seconds, const StepProgress& on_progress) {
    ChildProgram loader{.arguments = {python, script}};
    loader.stall_timeout =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(stall_seconds));
    loader.on_line = [on_progress](std::string_view line) {
        std::istringstream words{std::string(line)};
        std::string first;
        std::string of;
        std::int64_t step = 0;
        std::int64_t steps = 0;
        if (on_progress && words >> first >> step >> of >> steps && first == "step") {
            on_progress(step, steps);
        }
    };
    return loader;
}

std::string last_words(const ChildResult& result) {
    constexpr std::size_t most_bytes = 2000;
    const std::string errors = result.errors.substr(0, result.errors.find_last_not_of('\n') + 1);
    return errors.substr(errors.size() - std::min(errors.size(), most_bytes));
}

} // namespace sspmap::devices
