# Given as CMAKE_PROJECT_INCLUDE, this makes a sanitizer build quicker.

# Precompiles the standard headers for each large target.
function(sspmap_precompile folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    list(LENGTH sources count)
    if(count GREATER 4)
      foreach(header algorithm chrono complex filesystem functional map memory optional random set span sstream
                     string unordered_map variant vector fmt/core.h)
        target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
      endforeach()
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    sspmap_precompile("${subfolder}")
  endforeach()
endfunction()

# Optimising instrumented code doubles the time to compile it, which pays only where the tests spend theirs.
function(sspmap_optimise_hot_code)
  target_compile_options(sspmap_emulator PRIVATE -O1)
  file(GLOB sources nef/neurons/*.cpp)
  set_source_files_properties(${sources} TARGET_DIRECTORY sspmap_nef
                              PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endfunction()

cmake_language(DEFER CALL sspmap_precompile "${PROJECT_SOURCE_DIR}")
cmake_language(DEFER CALL sspmap_optimise_hot_code)
