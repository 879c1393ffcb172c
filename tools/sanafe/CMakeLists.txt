# Feeds compare.py. Nothing here links SANA-FE, which is GPL.
add_executable(sspmap-spike-trace spike_trace.cpp)
target_link_libraries(sspmap-spike-trace PRIVATE sspmap_emulator fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(sspmap-spike-trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
