add_subdirectory(unit)
add_subdirectory(programs)
add_subdirectory(e2e)
add_subdirectory(rules)

# For fixtures/add.
if(NOT FLYREC_SANITIZE)
  add_executable(fixture_subject fixtures/subject.c)
  target_compile_options(fixture_subject PRIVATE -O0 -g0)
  target_link_libraries(fixture_subject PRIVATE flyrec_static)
endif()
