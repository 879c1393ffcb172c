# sspmap_stage(NAME [FOLDERS sub...] [AFTER library...]) makes the library sspmap_NAME from the sources in
# the current folder and the named subfolders.
function(sspmap_stage name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;AFTER" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  add_library(sspmap_${name} STATIC ${sources})
  # A unity build compiles each folder as one file, so no two files of a folder may define the same name.
  set_target_properties(sspmap_${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_include_directories(sspmap_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(sspmap_${name} PUBLIC cxx_std_20)
  target_link_libraries(sspmap_${name} PUBLIC ${ARG_AFTER} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
endfunction()
