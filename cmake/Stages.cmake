# Makes the build of a stage fail if its folder includes anything but itself and the stages that it links.
function(sspmap_check_includes stage)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(allowed ${folder})
  foreach(earlier IN LISTS ARGN)
    get_target_property(inherited ${earlier} SSPMAP_FOLDERS)
    list(APPEND allowed ${inherited})
  endforeach()
  set_target_properties(${stage} PROPERTIES SSPMAP_FOLDERS "${allowed}")

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/includes_checked)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DALLOWED=${allowed}" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${sources} ${script}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Checking what ${folder} includes"
    VERBATIM)
  add_custom_target(${stage}_includes DEPENDS ${stamp})
  add_dependencies(${stage} ${stage}_includes)
endfunction()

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
  sspmap_check_includes(sspmap_${name} ${ARG_AFTER})
endfunction()
