#include "backends/nir/files.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <stdexcept>

#include "backends/lava/files.hpp"
#include "embedded/nir_stepper.hpp"

namespace sspmap::backends::nir {
namespace {

/// The folder of the program or shared library that holds this code.
std::filesystem::path own_folder() {
    Dl_info info{};
    void* found = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_folder), &info, &found, RTLD_DL_LINKMAP);
    const char* name = static_cast<link_map*>(found)->l_name; // empty for the program itself
    return std::filesystem::canonical(*name == '\0' ? "/proc/self/exe" : name).parent_path();
}

decltype(&sspmap_write_nir) load_writer() {
    const std::filesystem::path folder = own_folder();
    std::filesystem::path module = folder / SSPMAP_NIR_MODULE;
    if (!std::filesystem::exists(module)) {
        module = folder / SSPMAP_NIR_FOLDER / SSPMAP_NIR_MODULE;
    }
    void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = library == nullptr ? nullptr : dlsym(library, "sspmap_write_nir");
    if (entry == nullptr) {
        throw std::runtime_error(fmt::format(
            "cannot load the NIR writer: {}\n  hint: install sspmap again, and the HDF5 library with it",
            dlerror()));
    }
    return reinterpret_cast<decltype(&sspmap_write_nir)>(entry);
}

} // namespace

void write_model(const Graph& graph, FolderWriter& folder) {
    if (!load_writer()(&graph, folder.reserve("model.nir").c_str())) {
        throw std::runtime_error("HDF5 could not write model.nir\n  hint: see whether the disk is full");
    }
}

void write_stepper(FolderWriter& folder) {
    folder.write_text("run_nir.py", embedded::nir_stepper());
    lava::write_event_module(folder);
}

} // namespace sspmap::backends::nir
