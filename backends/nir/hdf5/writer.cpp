#include <hdf5.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <span>
#include <stdexcept>
#include <utility>

#include "backends/nir/graph.hpp"

namespace sspmap::backends::nir {
namespace {

constexpr const char* nir_version = "1.0.7";

template <typename Status>
Status checked(Status status) {
    if (status < 0) {
        throw std::runtime_error("HDF5 failed");
    }
    return status;
}

/// Owns an HDF5 object of any kind.
class Handle {
public:
    explicit Handle(hid_t id) : id_(checked(id)) {}
    ~Handle() {
        if (id_ != H5I_INVALID_HID) {
            H5Idec_ref(id_);
        }
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    operator hid_t() const { return id_; }
    /// Closing a dataset writes the last of it, which can fail.
    void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

private:
    hid_t id_;
};

/// Times are left out, so that equal graphs give equal files.
struct Properties : Handle {
    explicit Properties(hid_t kind) : Handle(H5Pcreate(kind)) {
        checked(H5Pset_obj_track_times(*this, false));
    }
};

Handle make_group(hid_t parent, const std::string& name) {
    return Handle(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, Properties(H5P_GROUP_CREATE), H5P_DEFAULT));
}

Handle make_space(std::span<const hsize_t> shape) {
    return Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

struct DatasetWriter {
    hid_t group;
    std::string name;

    [[nodiscard]] Handle create(hid_t type, const Handle& space, const Properties& properties) const {
        return Handle(H5Dcreate2(group, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
    }

    /// An empty shape means a scalar.
    void write(hid_t type, const std::vector<hsize_t>& shape, const void* values) const {
        Handle dataset = create(type, make_space(shape), Properties(H5P_DATASET_CREATE));
        checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        dataset.close();
    }

    void write_strings(const std::vector<hsize_t>& shape, const std::vector<const char*>& strings) const {
        const Handle type(H5Tcopy(H5T_C_S1));
        checked(H5Tset_size(type, H5T_VARIABLE));
        checked(H5Tset_cset(type, H5T_CSET_UTF8));
        write(type, shape, static_cast<const void*>(strings.data()));
    }

    void operator()(const std::string& text) const { write_strings({}, {text.c_str()}); }
    void operator()(double value) const { write(H5T_NATIVE_DOUBLE, {}, &value); }
    void operator()(std::int64_t value) const { write(H5T_NATIVE_INT64, {}, &value); }
    void operator()(const std::vector<double>& values) const {
        write(H5T_NATIVE_DOUBLE, {values.size()}, values.data());
    }
    void operator()(const std::vector<std::int64_t>& values) const {
        write(H5T_NATIVE_INT64, {values.size()}, values.data());
    }
    /// Most of a matrix is zeros, which is what a tile that was never written reads as.
    void operator()(const Weights& weights) const {
        using Pair = std::array<hsize_t, 2>;
        constexpr hsize_t side = 64;
        const Pair shape{weights.rows, weights.columns};
        const Pair tile{std::min(side, shape[0]), std::min(side, shape[1])};
        std::map<Pair, std::vector<float>> tiles;
        for (const Weights::Entry& entry : weights.entries) {
            std::vector<float>& values = tiles[{entry.row / side * side, entry.column / side * side}];
            values.resize(tile[0] * tile[1]);
            values[entry.row % side * tile[1] + entry.column % side] += entry.weight;
        }
        const Properties properties(H5P_DATASET_CREATE);
        checked(H5Pset_chunk(properties, 2, tile.data()));
        checked(H5Pset_deflate(properties, 1));
        const Handle in_file = make_space(shape);
        const Handle in_tile = make_space(tile);
        Handle dataset = create(H5T_NATIVE_FLOAT, in_file, properties);
        for (const auto& [corner, values] : tiles) {
            const Pair size{std::min(side, shape[0] - corner[0]), std::min(side, shape[1] - corner[1])};
            checked(
                H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner.data(), nullptr, size.data(), nullptr));
            checked(
                H5Sselect_hyperslab(in_tile, H5S_SELECT_SET, Pair{}.data(), nullptr, size.data(), nullptr));
            checked(H5Dwrite(dataset, H5T_NATIVE_FLOAT, in_tile, in_file, H5P_DEFAULT, values.data()));
        }
        dataset.close();
    }
};

void write_fields(hid_t group, const Fields& fields) {
    for (const auto& [name, value] : fields) {
        std::visit(DatasetWriter{group, name}, value);
    }
}

void write_node(hid_t group, const Node& node) {
    write_fields(group, node.fields);
    if (!node.metadata.empty()) {
        write_fields(make_group(group, "metadata"), node.metadata);
    }
}

void write_graph(hid_t file, const Graph& graph) {
    write_fields(file, {{"version", nir_version}});
    const Handle top = make_group(file, "node");
    write_node(top, {{{"type", "NIRGraph"}}, graph.metadata});
    std::vector<const char*> ends;
    for (const auto& [from, to] : graph.edges) {
        ends.insert(ends.end(), {from.c_str(), to.c_str()});
    }
    DatasetWriter{top, "edges"}.write_strings({graph.edges.size(), 2}, ends);
    const Handle nodes = make_group(top, "nodes");
    for (const auto& [name, node] : graph.nodes) {
        write_node(make_group(nodes, name), node);
    }
}

} // namespace
} // namespace sspmap::backends::nir

bool sspmap_write_nir(const sspmap::backends::nir::Graph* graph, const char* file) {
    using namespace sspmap::backends::nir;
    // Tidying up at exit crashes on a file that could not be closed, as on a full disk.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    try {
        const Handle root(H5Fcreate(file, H5F_ACC_TRUNC, Properties(H5P_FILE_CREATE), H5P_DEFAULT));
        write_graph(root, *graph);
        return H5Fflush(root, H5F_SCOPE_GLOBAL) >= 0;
    } catch (const std::exception&) {
        return false;
    }
}
