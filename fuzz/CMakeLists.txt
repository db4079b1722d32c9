# NAME_fuzz.c is a libFuzzer target. Its seeds are made in seeds/NAME of the build tree.
if(CMAKE_C_COMPILER_ID STREQUAL Clang) # With gcc, lint still gets the command lines.
  target_compile_options(flyrec_flags INTERFACE -fsanitize=fuzzer-no-link)
endif()
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(fuzz_support STATIC fuzz.c ../tests/rules/numbered.c)
target_include_directories(fuzz_support PUBLIC ../tests/rules ../tests/unit)
target_link_libraries(fuzz_support PUBLIC flyrec_host flyrec_tools_jfr_reader ${CMOCKA_LIBRARY})

add_executable(seed_recorder seed_recorder.c)
target_link_libraries(seed_recorder PRIVATE flyrec_whole_host fuzz_support flyrec_heap_libc)

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_custom_command(OUTPUT seeds.stamp
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-seeds ${seeds} $<TARGET_FILE:seed_recorder>
  COMMAND ${CMAKE_COMMAND} -E touch seeds.stamp
  DEPENDS make-seeds go_table_seed.S seed_recorder)
add_custom_target(fuzzers DEPENDS seeds.stamp)

file(GLOB sources CONFIGURE_DEPENDS *_fuzz.c)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz_support flyrec_heap_libc)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
target_link_libraries(request_fuzz PRIVATE flyrec_whole_host)
target_link_libraries(jfr_fuzz PRIVATE flyrec_tools_cli_commands flyrec_tools_analysis_memory)
target_link_libraries(spool_live_fuzz PRIVATE flyrec_tools_cli)
target_link_libraries(elf_fuzz PRIVATE flyrec_tools_launcher)
target_link_libraries(name_fuzz PRIVATE flyrec_tools_analysis_profile)
