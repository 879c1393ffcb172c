#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

/// What a NIR file holds. The HDF5 module sees nothing else of sspmap.
namespace sspmap::backends::nir {

/// NIR stores it dense, which happens one matrix at a time. Entries in the same place add up.
struct Weights {
    struct Entry {
        std::uint32_t row = 0;
        std::uint32_t column = 0;
        float weight = 0;
    };

    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<Entry> entries;
};

using Value =
    std::variant<std::string, double, std::int64_t, std::vector<double>, std::vector<std::int64_t>, Weights>;
using Fields = std::map<std::string, Value>;

struct Node {
    Fields fields; ///< "type" among them
    Fields metadata;
};

struct Graph {
    std::map<std::string, Node> nodes;
    std::vector<std::array<std::string, 2>> edges;
    Fields metadata;
};

} // namespace sspmap::backends::nir

/// The one entry of the HDF5 module. It returns whether the whole file was written.
extern "C" bool sspmap_write_nir(const sspmap::backends::nir::Graph* graph, const char* file);
