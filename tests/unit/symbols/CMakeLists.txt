enable_language(CXX)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/namer_fixtures)
set(tests symbols_namer_test symbols_namer_hazards_test symbols_namer_loaded_test
  tools_remote_remote_modules_test)

# namer_fixture(NAME SOURCE HIDDEN [LINK_OPTION]...) builds NAME.so.
function(namer_fixture name source hidden)
  add_library(namer_${name} MODULE namer_fixtures/${source})
  set_target_properties(namer_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_compile_definitions(namer_${name} PRIVATE HIDDEN=${hidden})
  target_link_options(namer_${name} PRIVATE -Wl,--build-id ${ARGN})
  foreach(test ${tests})
    add_dependencies(${test} namer_${name})
  endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(branch_tracking -Wl,-z,ibtplt)
endif()

namer_fixture(plain sample.c hidden)
namer_fixture(rebuilt sample.c another_hidden_function)
namer_fixture(stripped sample.c hidden -s -Wl,--hash-style=sysv)
namer_fixture(branch_tracking sample.c hidden ${branch_tracking})
namer_fixture(anonymous sample.c hidden -Wl,--build-id=none)
namer_fixture(anonymous_rebuilt sample.c another_hidden_function -Wl,--build-id=none)
namer_fixture(cxx sample.cpp hidden)

foreach(name plain anonymous)
  add_custom_command(TARGET namer_${name} POST_BUILD WORKING_DIRECTORY ${folder}
    COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${name}.so ${name}.debug
    COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=${name}.debug
            ${name}.so ${name}_linked.so)
endforeach()

foreach(test ${tests})
  target_compile_definitions(${test} PRIVATE FIXTURES="${folder}/")
  target_link_libraries(${test} PRIVATE flyrec_recorder ${CMAKE_DL_LIBS})
endforeach()
