cmake_minimum_required(VERSION 3.22)
project(sspmap VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Compiles probabilistic programs to neuromorphic chips")

include(cmake/Settings.cmake)
include(cmake/Stages.cmake)
include(cmake/Embed.cmake)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)

# Each stage links only the one before it, and may include only what it links.
add_subdirectory(frontend)
add_subdirectory(nef)
add_subdirectory(mapping)
add_subdirectory(backends)
add_subdirectory(emulator)
add_subdirectory(tools)
include(cmake/Install.cmake)

if(SSPMAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
