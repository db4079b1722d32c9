set(tests unwind_walk_test)
if(TARGET unwind_stepping_x86_64_test)
  list(APPEND tests unwind_stepping_x86_64_test)
  target_sources(unwind_stepping_x86_64_test PRIVATE walk_fixtures/oddities_x86_64.c)
  set(no_plt_entries -Wl,--no-ld-generated-unwind-info) # Elsewhere it never has any.
endif()

# Libraries for the unwinder's tests. A and B differ in their frames, but not in their layout.
function(walk_plugin name frame_bytes)
  add_library(walk_plugin_${name} MODULE walk_fixtures/plugin.c)
  target_compile_definitions(walk_plugin_${name} PRIVATE FRAME_BYTES=${frame_bytes})
  target_compile_options(walk_plugin_${name} PRIVATE -O2 -fno-builtin)
  target_link_options(walk_plugin_${name} PRIVATE -Wl,-z,lazy ${ARGN})
  foreach(test ${tests})
    string(TOUPPER ${name} macro)
    target_compile_definitions(${test} PRIVATE
      PLUGIN_${macro}="$<TARGET_FILE:walk_plugin_${name}>")
    add_dependencies(${test} walk_plugin_${name})
  endforeach()
endfunction()

walk_plugin(a 200)
walk_plugin(b 600)
walk_plugin(bare 200 -Wl,--build-id=none ${no_plt_entries})
if(no_plt_entries)
  walk_plugin(ibt 200 -Wl,-z,ibtplt ${no_plt_entries})
endif()
