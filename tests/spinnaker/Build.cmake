# Feeds the Python tests of deployment.
add_executable(spinnaker_networks spinnaker/networks.cpp)
target_link_libraries(spinnaker_networks PRIVATE sspmap_emulator)
set_target_properties(spinnaker_networks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(TARGET sspmap_board)
  sspmap_tests(emulator/board board)
  target_link_libraries(emulator_board_tests PRIVATE sspmap_emulator)
endif()
