# Man pages, completion scripts and the reference of events, which src/tools/cli/manual/ makes from the
# command's own objects. They lie in the build tree's share/, as they will in the prefix.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man pages or completion: set CMAKE_CROSSCOMPILING_EMULATOR to get them")
  return()
endif()

set(MANUAL_DATE 2027-01-01) # Of the last revision.
if(DEFINED ENV{SOURCE_DATE_EPOCH})
  string(TIMESTAMP MANUAL_DATE %Y-%m-%d UTC)
endif()

set(manual ${PROJECT_SOURCE_DIR}/src/tools/cli/manual)
set(share ${PROJECT_BINARY_DIR}/share)

add_executable(flyrec-manual ${manual}/main.c)
target_link_libraries(flyrec-manual PRIVATE flyrec_tools_cli_manual flyrec_heap_libc)

file(GLOB templates CONFIGURE_DEPENDS ${manual}/*.in ${manual}/flyrec.*sh)
set(folders man/man1 man/man3 bash-completion/completions zsh/vendor-completions)
list(TRANSFORM folders PREPEND ${share}/)
add_custom_command(OUTPUT ${share}/reference.md
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folders}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folders}
  COMMAND flyrec-manual ${manual} ${share} ${MANUAL_DATE}
  DEPENDS flyrec-manual ${templates} COMMENT "Generating the manual" VERBATIM)
add_custom_target(flyrec_manual ALL DEPENDS ${share}/reference.md)

# Targets' names are global, and a project that includes flyrec may want this one.
if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(reference
    COMMAND ${CMAKE_COMMAND} -E copy ${share}/reference.md ${PROJECT_SOURCE_DIR}/docs VERBATIM)
  add_dependencies(reference flyrec_manual)
endif()

if(DEFINED FLYREC_INSTALL AND NOT FLYREC_INSTALL)
  return()
endif()
install(DIRECTORY ${share}/man/man1 DESTINATION share/man COMPONENT command)
install(DIRECTORY ${share}/bash-completion ${share}/zsh DESTINATION share COMPONENT command)
install(DIRECTORY ${share}/man/man3 DESTINATION share/man COMPONENT headers)
