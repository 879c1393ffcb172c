find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

sspmap_stage(emulator FOLDERS loihi loihi/tuned spinnaker AFTER sspmap_backends)
target_link_libraries(sspmap_emulator PRIVATE hwy::hwy TBB::tbb)

include(board/Build.cmake OPTIONAL)

if(SSPMAP_TESTS)
  # Lets the Python tests compare a neuron's voltage with a recording from a chip.
  add_executable(lif_voltages ${PROJECT_SOURCE_DIR}/tests/shared/lif_voltages.cpp)
  target_link_libraries(lif_voltages PRIVATE sspmap_emulator)
  set_target_properties(lif_voltages PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
