#include "frontend/support/process.hpp"

#include <stdexcept>

#include <doctest/doctest.h>

#include "tests/frontend/support/disk.hpp"

using namespace sspmap;
using namespace std::chrono_literals;
using Ending = ChildResult::Ending;

namespace {

ChildProgram shell(const std::string& script) {
    return {.arguments = {"sh", "-c", script}, .grace = 200ms};
}

bool is_gone(const std::string& id) {
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(std::stoi(id)) + "/stat"), status);
    return status.empty() || status.find(") Z ") != std::string::npos;
}

} // namespace

TEST_CASE("a child's output, lines, environment, folder and status come back") {
    ChildProgram program = shell("echo $HOME; pwd; echo oops >&2; printf last; exit 3");
    program.environment = {"HOME=a b"};
    program.directory = "/";
    std::vector<std::string> lines;
    program.on_line = [&](std::string_view line) { lines.emplace_back(line); };
    const ChildResult result = run_child(program);
    CHECK(result.describe() == "exited with status 3");
    CHECK(result.output == "a b\n/\nlast");
    CHECK(result.errors == "oops\n");
    CHECK(lines == std::vector<std::string>{"a b", "/", "last"});
}

TEST_CASE("a missing or dying child is reported as such") {
    CHECK(run_child({{"no-such-program"}}).describe() == "could not be started: No such file or directory");
    const ChildResult result = run_child(shell("kill -KILL $$"));
    CHECK(result.ending == Ending::Signalled);
    CHECK(result.code == SIGKILL);
}

TEST_CASE("only the end of a long output is kept") {
    const ChildResult result = run_child(shell("head -c 5000000 /dev/zero; echo end"));
    CHECK(result.succeeded());
    CHECK(result.output.ends_with("end\n"));
    CHECK(result.output.size() < 3'000'000);
}

TEST_CASE("no descendant outlives the call") {
    SUBCASE("when the child exits") {
        const ChildResult result = run_child(shell("trap '' TERM; sleep 100 & echo $!"));
        CHECK(result.succeeded());
        CHECK(eventually([&] { return is_gone(result.output); }));
    }
    SUBCASE("when it stalls") {
        ChildProgram program = shell("trap '' TERM; sleep 100 & echo $!; wait");
        program.on_line = [&](std::string_view) { program.stall_timeout = 50ms; };
        const ChildResult result = run_child(program);
        CHECK(result.ending == Ending::Stalled);
        CHECK(eventually([&] { return is_gone(result.output); }));
    }
    SUBCASE("when the caller throws") {
        ChildProgram program = shell("sleep 100 & echo $!; wait");
        std::string id;
        program.on_line = [&](std::string_view line) { throw std::runtime_error(id = line); };
        CHECK_THROWS_AS((void)run_child(program), std::runtime_error);
        CHECK(eventually([&] { return is_gone(id); }));
    }
}

TEST_CASE("no descendant outlives an interrupted or killed caller") {
    for (const int signal : {SIGINT, SIGKILL}) {
        const TemporaryFolder scratch;
        const pid_t caller = in_other_process([&] {
            ChildProgram program = shell("trap '' TERM; sleep 100 & echo $!; wait");
            program.on_line = [&](std::string_view line) {
                put(scratch.path() / "id", std::string(line));
                raise(signal);
            };
            return run_child(program).code;
        });
        waitpid(caller, nullptr, 0);
        CHECK(eventually([&] { return is_gone(get(scratch.path() / "id")); }));
    }
}
