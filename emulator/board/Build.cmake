# The virtual board. It links Unicorn, which is GPL, so no other part of sspmap links it.
if(NOT TARGET sspmap_arm_core)
  message(STATUS "Unicorn 2 was not found, so sspmap-board will not be built")
  return()
endif()
find_package(CLI11 REQUIRED)

add_library(sspmap_board STATIC EXCLUDE_FROM_ALL board/board.cpp board/firmware.cpp board/scp.cpp)
target_link_libraries(sspmap_board PUBLIC sspmap_arm_core sspmap_mapping)

add_executable(sspmap-board board/main.cpp)
target_link_libraries(sspmap-board PRIVATE sspmap_board CLI11::CLI11 fmt::fmt)
set_target_properties(sspmap-board PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
