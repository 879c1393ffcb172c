# The instruction-level ARM core, for the virtual board and for timing the SpiNNaker kernel. It uses no stage's
# library, so the build can run it before the backends are compiled.
option(SSPMAP_BOARD "Build the virtual SpiNNaker board if Unicorn (GPL) is installed" ON)
if(SSPMAP_BOARD)
  pkg_check_modules(UNICORN QUIET IMPORTED_TARGET GLOBAL unicorn>=2)
endif()
if(SSPMAP_BOARD AND UNICORN_FOUND)
  set(board ${PROJECT_SOURCE_DIR}/emulator/board)
  add_library(sspmap_arm_core STATIC EXCLUDE_FROM_ALL ${board}/arm_core.cpp ${board}/peripherals.cpp
                                                      ${board}/timing.cpp)
  target_include_directories(sspmap_arm_core PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(sspmap_arm_core PRIVATE PkgConfig::UNICORN)
  add_executable(sspmap-measure-kernel EXCLUDE_FROM_ALL ${board}/measure.cpp)
  target_link_libraries(sspmap-measure-kernel PRIVATE sspmap_arm_core)
endif()
