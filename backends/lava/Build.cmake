find_package(ZLIB REQUIRED)
target_link_libraries(sspmap_backends PRIVATE ZLIB::ZLIB)

sspmap_embed(sspmap_backends ${CMAKE_CURRENT_LIST_DIR}/loader/run_lava.py lava_loader)
sspmap_embed(sspmap_backends ${CMAKE_CURRENT_LIST_DIR}/loader/events.py lava_events)
sspmap_embed(sspmap_backends ${CMAKE_CURRENT_LIST_DIR}/loader/requirements.txt lava_requirements)
