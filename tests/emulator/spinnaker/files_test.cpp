#include <doctest/doctest.h>

#include "backends/spinnaker/files.hpp"
#include "backends/spinnaker/inventory.hpp"
#include "backends/spinnaker/validate.hpp"
#include "frontend/support/files.hpp"
#include "tests/emulator/spinnaker/networks.hpp"

namespace sspmap::tests {
namespace {

using namespace backends::spinnaker;

const Machine one_core_a_chip{.width = 8, .height = 8, .cores_per_chip = 1};

Image through_files(const Image& image) {
    const TemporaryFolder folder;
    FolderWriter writer(folder.path() / "out");
    write(image, writer);
    writer.commit();
    return read(FolderReader(folder.path() / "out"));
}

} // namespace

TEST_CASE("the files hold all that a run needs") {
    const nef::Network network = tangled_network(2, 300, 3000);
    const Image image = configure(network, one_core_a_chip, 8);
    REQUIRE(image.routers.size() > 2);
    const auto direct = emulate(image);
    const auto from_files = emulate(through_files(image));
    CHECK(seeded_trace(*from_files, network, 2, 30) == seeded_trace(*direct, network, 2, 30));
    CHECK(from_files->usage() == direct->usage());
}

TEST_CASE("a wrong route or a dead core is refused") {
    const Image image = configure(tangled_network(2, 300, 3000), one_core_a_chip, 8);
    Image misrouted = image;
    misrouted.routers[0].branches.clear();
    misrouted.routers[0].table.pop_back();
    CHECK_THROWS_AS((void)through_files(misrouted), UserError);
    Image on_dead_core = image;
    on_dead_core.machine.faults[image.cores[1].chip].cores = 1U << image.cores[1].number;
    CHECK_THROWS_AS((void)through_files(on_dead_core), UserError);
}

TEST_CASE("a core with a changed byte is refused, or runs safely") {
    const nef::Network network = tangled_network(3, 30, 6000);
    const Image image = configure(network, {}, 8);
    Random random(4);
    int refused = 0;
    const int trials = 1500;
    for (int trial = 0; trial < trials; ++trial) {
        Image changed = image;
        Memory& memory = changed.cores[random.below(changed.cores.size())].memory;
        const kernel::Header header = memory.header();
        const std::array<std::array<std::uint32_t, 2>, 4> ranges{
            {{0, sizeof header},
             {header.key_runs.offset, header.row_weights.offset},
             {header.learned_rows.offset, header.weights.offset},
             {header.probe_sources.offset, header.bytes}}};
        const auto [first, end] = ranges[random.below(ranges.size())];
        memory.bytes()[first + random.below(end - first)] ^= 1U << random.below(8);
        try {
            validate(changed, "changed");
        } catch (const UserError&) {
            ++refused;
            continue;
        }
        (void)inventory(changed);
        (void)seeded_trace(*emulate(changed), network, 1, 3);
    }
    CHECK(refused > trials / 4);
    CHECK(refused < trials);
}

} // namespace sspmap::tests
