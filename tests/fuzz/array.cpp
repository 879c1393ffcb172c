#include <algorithm>

#include "frontend/support/npy.hpp"
#include "frontend/tables/table.hpp"
#include "tests/fuzz/harness.hpp"

using namespace sspmap;

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view bytes = fuzz::as_text(data, size);
    fuzz::accepted([&] {
        const NpyArray array = parse_npy(bytes, "a.npy");
        const std::string written = format_npy_header(npy_type<double>, array.shape)
                                        .append(reinterpret_cast<const char*>(array.values.data()),
                                                array.values.size() * sizeof(double));
        const auto again = parse_npy_as<double>(written, "b.npy");
        fuzz::require(
            std::ranges::equal(std::as_bytes(std::span(again)), std::as_bytes(std::span(array.values))),
            "an array reads back as it was written");
    });
    fuzz::accepted([&] { (void)parse_npy_as<std::int16_t>(bytes, "a.npy"); });
    if (is_npy(bytes)) {
        fuzz::accepted([&] {
            const auto table = frontend::Table::parse(bytes, "a.npy");
            for (std::size_t column = 0; column < table.header().size(); ++column) {
                fuzz::require(table.words(column).size() == table.rows(), "every column has every row");
            }
        });
    }
    return 0;
}
