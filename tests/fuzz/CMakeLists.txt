# Each harness is a libFuzzer program when the build is instrumented for that (see ./run), and otherwise
# a test that replays the harness's corpus.
add_library(fuzz_replay STATIC replay.cpp)
target_link_libraries(fuzz_replay PRIVATE sspmap_frontend)

function(sspmap_fuzzer name library)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${library} fmt::fmt)
  if(SSPMAP_SANITIZE MATCHES "fuzzer")
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_dependencies(unit_tests fuzz_${name})
    add_test(NAME corpus_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
  endif()
endfunction()

sspmap_fuzzer(array sspmap_frontend)
sspmap_fuzzer(model sspmap_frontend)
sspmap_fuzzer(table sspmap_frontend)
sspmap_fuzzer(configuration sspmap_emulator)
if(TARGET sspmap_board)
  sspmap_fuzzer(scp sspmap_board)
endif()
