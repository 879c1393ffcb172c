find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

sspmap_stage(emulator FOLDERS loihi loihi/tuned spinnaker AFTER sspmap_backends)
target_link_libraries(sspmap_emulator PRIVATE hwy::hwy TBB::tbb)
# Highway includes these again for each instruction set.
set_source_files_properties(loihi/tuned/kernels.cpp spinnaker/tick.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The kernel's loops are kept short for the ARM's memory, and a processor that emulates them gains by unrolling.
set_property(SOURCE spinnaker/tick.cpp APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-funroll-loops>)

include(board/Build.cmake)
