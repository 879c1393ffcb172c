find_package(hwy REQUIRED)

add_executable(sspmap-throughput EXCLUDE_FROM_ALL ceiling.cpp main.cpp recurrent.cpp)
target_link_libraries(sspmap-throughput PRIVATE sspmap_driver hwy::hwy fmt::fmt nlohmann_json::nlohmann_json)
# Highway includes this again for each instruction set.
set_source_files_properties(ceiling.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(sspmap-throughput PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
