# The libraries that are loaded into a host.
#
# LD_PRELOAD also reaches programs with musl or an older glibc, whose loader would refuse to start
# them over one missing function or version. So each import from libc is weak and has no version:
# the libraries are linked against an empty libc.so.6, and ask libc_is_fit before they do any work.
function(find_in_compiler file result)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
  if(CMAKE_SYSROOT)
    list(APPEND flags --sysroot=${CMAKE_SYSROOT})
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${flags} -print-file-name=${file}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${result} ${path} PARENT_SCOPE)
endfunction()

find_in_compiler(libc_nonshared.a libc_nonshared)
find_in_compiler(libgcc.a libgcc)
set(real_libc "")
foreach(file ${FLYREC_LOADER_FILES})
  find_in_compiler(${file} real_libc)
endforeach()
set(empty_libc "")
foreach(file ${FLYREC_LIBC_FILES})
  find_in_compiler(${file} path)
  list(APPEND real_libc ${path})
  list(APPEND empty_libc ${CMAKE_CURRENT_BINARY_DIR}/empty-${file})
  add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/empty-${file} VERBATIM
    COMMAND ${CMAKE_C_COMPILER} -shared -nostdlib -Wl,-soname,${file} -xc /dev/null -o empty-${file})
endforeach()
add_custom_target(flyrec_empty_libc DEPENDS ${empty_libc})
list(JOIN real_libc : real_libc)

function(link_loosely target inputs depends)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  set(script ${PROJECT_SOURCE_DIR}/cmake/LoosenImports.cmake)
  add_custom_command(OUTPUT ${stem}-loose.o ${stem}-libc.c
    COMMAND ${CMAKE_LINKER} -r --unique=.text.* -z noexecstack -o ${stem}-joined.o
            --start-group ${inputs} ${libc_nonshared} ${libgcc} --end-group
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DLIBC=${real_libc}
            -DLEAST_MINOR=${FLYREC_LEAST_GLIBC_MINOR}
            -DJOINED=${stem}-joined.o -DLOOSE=${stem}-loose.o -DSOURCE=${stem}-libc.c -P ${script}
    DEPENDS ${script} ${inputs} ${depends}
    BYPRODUCTS ${stem}-joined.o COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${stem}-loose.o ${stem}-libc.c)
  add_dependencies(${target} flyrec_empty_libc)
  target_link_options(${target} PRIVATE -nodefaultlibs)
  list(JOIN empty_libc , files)
  target_link_libraries(${target} PRIVATE -Wl,--no-as-needed,${files},--as-needed)
  set_source_files_properties(${stem}-libc.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
endfunction()

# Such a library needs only libc, exports only what its version script names, binds everything
# before a signal handler could need it, and stays loaded while a late sample signal may come.
function(flyrec_guest_library target folder version_script)
  cmake_parse_arguments(PARSE_ARGV 3 from "" "" "OBJECTS;FOLDERS;ARCHIVES")
  list(TRANSFORM from_OBJECTS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  list(TRANSFORM from_FOLDERS REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
  target_link_libraries(${target} PRIVATE flyrec_flags)
  # Instrumented code needs its runtime anyway.
  if(FLYREC_SANITIZE OR CMAKE_C_FLAGS MATCHES "sanitize|coverage")
    target_sources(${target} PRIVATE ${objects})
    target_link_libraries(${target} PRIVATE ${from_FOLDERS} ${from_ARCHIVES} ${FLYREC_LIBC_OPTIONS})
  else()
    link_loosely(${target} "${objects};${archives};${from_ARCHIVES}" "${from_OBJECTS}")
  endif()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${version_script})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${version_script}
    LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,now,-z,nodelete,-z,defs,-z,noexecstack)
endfunction()
