# Tests of rules that hold across folders. They link the recorder itself, without its library.
function(flyrec_rule name)
  add_executable(rules_${name} ${name}_test.c ${ARGN})
  target_include_directories(rules_${name} PRIVATE ../unit)
  target_link_libraries(rules_${name} PRIVATE flyrec_whole_host flyrec_tools_jfr_reader ${CMOCKA_LIBRARY})
  add_test(NAME rules/${name} COMMAND rules_${name})
  set_tests_properties(rules/${name} PROPERTIES LABELS rules TIMEOUT 300)
endfunction()

flyrec_rule(faults faults.c numbered.c)
target_link_options(rules_faults PRIVATE LINKER:--wrap=file_write,--wrap=file_write_at)

flyrec_rule(races numbered.c)
target_link_libraries(rules_races PRIVATE flyrec_heap_libc)
target_compile_definitions(rules_races PRIVATE PLUGIN="$<TARGET_FILE:program_libplugin>")
add_dependencies(rules_races program_libplugin)

# What `make races` builds and runs.
add_custom_target(race_tests)
add_dependencies(race_tests rules_races spool_threads_test)

add_test(NAME rules/system_calls COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/system-calls)
set_tests_properties(rules/system_calls PROPERTIES LABELS rules)

# Instrumented code calls its sanitizer.
if(NOT FLYREC_SANITIZE)
  set(objects $<TARGET_OBJECTS:flyrec_heap_private>)
  foreach(folder ${FLYREC_SHARED} ${FLYREC_HOST})
    list(APPEND objects $<TARGET_OBJECTS:${folder}>)
  endforeach()
  add_test(NAME rules/signal_safety COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/signal-safety "${objects}")
  add_test(NAME rules/imports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/imports
    $<TARGET_FILE:flyrec> $<TARGET_FILE:flyrec-preload>)
  add_test(NAME rules/alloc_imports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/imports
    $<TARGET_FILE:flyrec> $<TARGET_FILE:flyrec-alloc-jemalloc>)
  set_tests_properties(rules/signal_safety rules/imports rules/alloc_imports PROPERTIES LABELS rules
    ENVIRONMENT "CC=${CMAKE_C_COMPILER};LD=${CMAKE_LINKER}")
endif()
