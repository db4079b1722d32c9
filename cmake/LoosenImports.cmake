# A script: copies the object JOINED to LOOSE with all that it imports from LIBC made weak, and
# writes into SOURCE a check for those imports that glibc 2.LEAST_MINOR may lack. LIBC has paths
# between colons. See GuestLibrary.cmake.
string(REPLACE : ";" LIBC ${LIBC})
execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE imports
  COMMAND ${NM} --undefined-only --format=posix ${JOINED})
execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_VARIABLE exports
  COMMAND ${NM} --dynamic --defined-only --with-symbol-versions ${LIBC})

# Without a version, memcpy would be the slow one of 2002.
set(changes --redefine-sym=memcpy=memmove)
# On AArch64 a constructor of libgcc's calls this whatever the libc, and musl lacks that name.
list(APPEND changes --redefine-sym=__getauxval=getauxval)
set(declarations "")
set(condition 1)
string(REGEX MATCHALL "[A-Za-z0-9_]+ U" imports "memmove U\ngetauxval U\n${imports}")
foreach(import ${imports})
  string(REPLACE " U" "" name ${import})
  if(exports MATCHES " ${name}@@GLIBC_2\\.([0-9]+)")
    list(APPEND changes --weaken-symbol=${name})
    if(CMAKE_MATCH_1 GREATER LEAST_MINOR)
      string(APPEND declarations "extern char ${name}[] __attribute__((weak));\n")
      string(APPEND condition " && ${name}")
    endif()
  endif()
endforeach()

execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${OBJCOPY} ${changes} ${JOINED} ${LOOSE})
file(WRITE ${SOURCE}
  "${declarations}_Bool libc_has_imports(void);\n_Bool libc_has_imports(void) { return ${condition}; }\n")
