# Given as CMAKE_PROJECT_INCLUDE, this makes a sanitizer build quicker.

# Optimising instrumented code doubles the time to compile it, which pays only where the tests spend theirs.
function(sspmap_optimise_hot_code)
  target_compile_options(sspmap_emulator PRIVATE -O1)
  target_compile_options(sspmap_mapping PRIVATE -O1)
  file(GLOB sources nef/neurons/*.cpp)
  set_source_files_properties(${sources} TARGET_DIRECTORY sspmap_nef PROPERTIES COMPILE_OPTIONS -O1)
endfunction()

cmake_language(DEFER CALL sspmap_optimise_hot_code)
