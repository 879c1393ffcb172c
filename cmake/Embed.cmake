include_guard(GLOBAL)

# Run as a script at build time, this file turns INPUT into the source file OUTPUT.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ "${INPUT}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(WRITE "${OUTPUT}" "#include \"embedded/${NAME}.hpp\"

std::string_view sspmap::embedded::${NAME}() {
    static constexpr char bytes[] = \"${escaped}\";
    return {bytes, sizeof bytes - 1};
}
")
  return()
endif()

# sspmap_embed(TARGET FILE NAME) builds the bytes of FILE into TARGET, whose sources then include
# "embedded/NAME.hpp" and call `std::string_view sspmap::embedded::NAME()`. FILE may itself be generated.
# Call it from the folder that defines TARGET.
function(sspmap_embed target file name)
  cmake_path(ABSOLUTE_PATH file)
  set(root "${PROJECT_BINARY_DIR}/generated")
  # The header is written while configuring, so that linters need no build.
  file(CONFIGURE OUTPUT "${root}/embedded/${name}.hpp" CONTENT "#pragma once

#include <string_view>

namespace sspmap::embedded {
[[nodiscard]] std::string_view ${name}();
}
")
  set(source "${root}/embedded/${target}_${name}.cpp")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${file}" "-DOUTPUT=${source}" "-DNAME=${name}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS "${file}" "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${root}>")
endfunction()
