#include <array>
#include <fstream>

#include "backends/loihi/files.hpp"
#include "backends/loihi/inventory.hpp"
#include "backends/spinnaker/files.hpp"
#include "backends/spinnaker/inventory.hpp"
#include "emulator/loihi/emulator.hpp"
#include "frontend/support/files.hpp"
#include "frontend/support/listing.hpp"
#include "tests/emulator/spinnaker/networks.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/support/random_image.hpp"

// An input edits a valid configuration, and the checksums are then mended so that the edits reach the
// reader's own checks. Its first byte picks the configuration. Each further four bytes are a file, a
// 16-bit distance from that file's end, and the byte to put there.
using namespace sspmap;
namespace loihi = backends::loihi;
namespace spinnaker = backends::spinnaker;

namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

template <typename Image>
Files files_of(const Image& image) {
    const TemporaryFolder scratch;
    FolderWriter writer(scratch.path());
    write(image, writer);
    writer.commit();
    const FolderReader reader(scratch.path());
    const auto written = listing::read(scratch.path());
    Files files;
    for (const auto& [name, print] : *written) {
        files.emplace_back(name, reader.read_text(name));
    }
    return files;
}

void edit(Files& files, std::span<const std::uint8_t> edits) {
    for (; edits.size() >= 4; edits = edits.subspan(4)) {
        if (std::string& bytes = files[edits[0] % files.size()].second; !bytes.empty()) {
            bytes.rbegin()[static_cast<std::ptrdiff_t>((edits[1] + 256U * edits[2]) % bytes.size())] =
                static_cast<char>(edits[3]);
        }
    }
}

void put(const std::filesystem::path& file, const std::string& bytes) {
    std::filesystem::remove(file); // ext4 flushes a file that is overwritten in place
    std::ofstream(file, std::ios::binary) << bytes;
}

void save(const Files& files, const std::filesystem::path& folder) {
    static std::map<std::string, std::string> on_disk;
    listing::Listing prints;
    for (const auto& [name, bytes] : files) {
        if (std::exchange(on_disk[name], bytes) != bytes) {
            put(folder / name, bytes);
        }
        prints[name] = listing::fingerprint({bytes});
    }
    put(folder / listing::file_name, listing::format(prints));
}

void run_loihi(const FolderReader& folder) {
    const loihi::Image image = loihi::read(folder);
    backends::require_within_limits(loihi::inventory(image));
    const std::vector<double> levels(image.line_fraction_bits.size(), 0.5);
    const auto tuned = emulator::loihi::make_emulator(image, {.threads = 1});
    const auto reference = emulator::loihi::make_reference(image);
    tuned->advance(levels, 6, {});
    reference->advance(levels, 6, {});
    fuzz::require(tuned->usage().spikes == reference->usage().spikes,
                  "both emulators agree on any valid image");
}

void run_spinnaker(const FolderReader& folder) {
    const spinnaker::Image image = spinnaker::read(folder);
    backends::require_within_limits(spinnaker::inventory(image));
    tests::emulate(image)->advance(std::vector<double>(image.line_fraction_bits.size(), 0.5), 6, {});
}

struct Seed {
    Files files;
    void (*run)(const FolderReader&);
};

} // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const std::array seeds{
        Seed{files_of(tests::random_image(
                 1, {.cores = 2, .most_neurons = 6, .longest_delay = 3, .learning = true})),
             run_loihi},
        Seed{files_of(tests::random_image(2, {.cores = 3, .most_neurons = 6, .chips = 2, .graded = true})),
             run_loihi},
        Seed{files_of(spinnaker::configure(tests::tangled_network(3, 4, 8), {}, 8)), run_spinnaker},
    };
    static const TemporaryFolder folder;
    if (size > 0) {
        const Seed& seed = seeds[data[0] % seeds.size()];
        Files files = seed.files;
        edit(files, {data + 1, size - 1});
        save(files, folder.path());
        const bool ran = fuzz::accepted([&] { seed.run(FolderReader(folder.path())); });
        fuzz::require(ran || files != seed.files, "an unedited configuration runs");
    }
    return 0;
}
