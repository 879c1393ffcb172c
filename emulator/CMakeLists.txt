find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

sspmap_stage(emulator FOLDERS loihi loihi/tuned spinnaker AFTER sspmap_backends)
target_link_libraries(sspmap_emulator PRIVATE hwy::hwy TBB::tbb)

include(board/Build.cmake OPTIONAL)
