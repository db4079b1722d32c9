set(folder ${CMAKE_CURRENT_BINARY_DIR}/program_fixtures)

# program_fixture(NAME [LINK_OPTION]...)
function(program_fixture name)
  add_executable(program_${name} program_fixtures/main.c)
  set_target_properties(program_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_link_options(program_${name} PRIVATE ${ARGN})
  add_dependencies(tools_launcher_program_test program_${name})
endfunction()

program_fixture(dynamic)
program_fixture(static -static)
program_fixture(static_pie -static-pie)
program_fixture(musl -Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1)
program_fixture(go)
target_compile_definitions(program_go PRIVATE AS_GO)
target_compile_definitions(tools_launcher_program_test PRIVATE FIXTURES="${folder}/"
  LOADER="$<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>,/lib/ld-linux-aarch64.so.1,/lib64/ld-linux-x86-64.so.2>")
