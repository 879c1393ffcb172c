include(GNUInstallDirs)
find_package(CLI11 2.1 REQUIRED)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

sspmap_stage(driver FOLDERS driver devices report AFTER sspmap_emulator)
target_link_libraries(sspmap_driver PRIVATE PkgConfig::XXHASH)
set_source_files_properties(driver/options.cpp PROPERTIES COMPILE_DEFINITIONS SSPMAP_VERSION="${PROJECT_VERSION}")
sspmap_embed(sspmap_driver report/report.css report_css)

add_executable(sspmap cli/commands.cpp cli/console.cpp cli/main.cpp)
target_link_libraries(sspmap PRIVATE sspmap_driver CLI11::CLI11 spdlog::spdlog)
set_target_properties(sspmap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Parsing flags takes no time to speak of, and optimising the parser takes a lot.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O1)
install(TARGETS sspmap RUNTIME COMPONENT command)
add_subdirectory(benchmark/native)
add_subdirectory(sanafe)
add_subdirectory(python)
