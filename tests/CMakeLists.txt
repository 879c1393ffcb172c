find_package(doctest REQUIRED)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# Builds what CTest runs.
add_custom_target(unit_tests)

# One program for each folder of C++ tests, linked to the stage that it tests.
function(sspmap_tests folder stage)
  string(REPLACE "/" "_" name "${folder}_tests")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE test_main sspmap_${stage})
    add_dependencies(unit_tests ${name})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

sspmap_tests(frontend frontend)
sspmap_tests(frontend/support frontend)
sspmap_tests(nef nef)
sspmap_tests(mapping backends)
sspmap_tests(backends emulator)
sspmap_tests(emulator emulator)
sspmap_tests(emulator/spinnaker emulator)
sspmap_tests(tools driver)
add_subdirectory(fuzz)

# Feeds the Python tests of the exports.
add_executable(random_networks lava/random_networks.cpp)
target_link_libraries(random_networks PRIVATE sspmap_driver fmt::fmt)
set_target_properties(random_networks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Lets the Python tests compare a neuron's voltage with a recording from a chip.
add_executable(lif_voltages shared/lif_voltages.cpp)
target_link_libraries(lif_voltages PRIVATE sspmap_emulator)
set_target_properties(lif_voltages PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(spinnaker/Build.cmake)

add_executable(random_models accuracy/random_models.cpp)
target_link_libraries(random_models PRIVATE sspmap_frontend fmt::fmt)
