# flyrec_renamed_archive(VARIABLE NAME [WITHOUT MEMBER...] RENAME OLD=NEW...)
# Sets VARIABLE to a copy of the system's libNAME.a in which those symbols have other names.
function(flyrec_renamed_archive variable name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "WITHOUT;RENAME")
  string(TOUPPER ${name}_SYSTEM_ARCHIVE source)
  find_library(${source} lib${name}.a REQUIRED)
  set(copy ${PROJECT_BINARY_DIR}/lib${name}-flyrec.a)
  list(TRANSFORM arg_RENAME PREPEND --redefine-sym=)
  # A package's file keeps the time of its build, so only the content says whether it has changed.
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND ${CMAKE_OBJCOPY} --enable-deterministic-archives ${arg_RENAME} ${${source}} ${copy}.new)
  if(arg_WITHOUT)
    execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CMAKE_AR} dD ${copy}.new ${arg_WITHOUT})
  endif()
  file(COPY_FILE ${copy}.new ${copy} ONLY_IF_DIFFERENT)
  file(REMOVE ${copy}.new)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${${source}})
  set(${variable} ${copy} PARENT_SCOPE)
endfunction()

set(to_heap malloc=heap_alloc realloc=heap_resize free=heap_free)

# Even through its callback API, libiberty calls malloc for a Rust identifier that is not ASCII, and
# that would be the host's. safe-ctype.o has no linking exception, unlike the demanglers;
# symbols/demangle.c has the table that they need.
flyrec_renamed_archive(IBERTY_ARCHIVE iberty WITHOUT safe-ctype.o RENAME ${to_heap})

# expat's archive names malloc whichever allocator a parser is given, and it writes to stderr if the
# environment asks for that. Its source of random bytes would need glibc 2.36. settings/jfc_xml.c has
# the stand-ins.
flyrec_renamed_archive(EXPAT_ARCHIVE expat RENAME ${to_heap}
  getenv=jfc_expat_getenv arc4random_buf=jfc_expat_random stderr=jfc_expat_stderr)
