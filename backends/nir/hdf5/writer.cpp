#include <hdf5.h>

#include <exception>
#include <stdexcept>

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
    ~Handle() { H5Idec_ref(id_); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;

    operator hid_t() const { return id_; }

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

struct DatasetWriter {
    hid_t group;
    std::string name;

    /// An empty shape means a scalar.
    void write(hid_t type, const std::vector<hsize_t>& shape, const void* values,
               bool compress = false) const {
        const int rank = static_cast<int>(shape.size());
        const Handle space(H5Screate_simple(rank, shape.data(), nullptr));
        const Properties properties(H5P_DATASET_CREATE);
        if (compress) {
            checked(H5Pset_chunk(properties, rank, shape.data()));
            checked(H5Pset_deflate(properties, 1));
        }
        const Handle dataset(
            H5Dcreate2(group, name.c_str(), type, space, H5P_DEFAULT, properties, H5P_DEFAULT));
        checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        checked(H5Dflush(dataset));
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
    void operator()(const Weights& weights) const {
        std::vector<float> dense(weights.rows * weights.columns);
        for (const Weights::Entry& entry : weights.entries) {
            dense[entry.row * weights.columns + entry.column] += entry.weight;
        }
        write(H5T_NATIVE_FLOAT, {weights.rows, weights.columns}, dense.data(), true);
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
