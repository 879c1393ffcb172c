# sspmap_stage(NAME [FOLDERS sub...] [AFTER library...]) makes the library sspmap_NAME from the sources in
# the current folder and the named subfolders.
function(sspmap_stage name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;AFTER" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  add_library(sspmap_${name} STATIC ${sources} ${PROJECT_SOURCE_DIR}/cmake/empty.cpp)
  target_include_directories(sspmap_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(sspmap_${name} PUBLIC cxx_std_20)
  target_link_libraries(sspmap_${name} PUBLIC ${ARG_AFTER} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
endfunction()
