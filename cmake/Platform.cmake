# The oldest compiler and C library that will do, and the libraries of which that C library consists.
set(FLYREC_LEAST_GLIBC_MINOR 28)

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 8)
  message(FATAL_ERROR "flyrec needs gcc 8 or later, and ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}")
endif()

# With clang, CMake prefers LLVM's tools. The libraries are joined and trimmed in ways of GNU's.
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  find_program(FLYREC_LINKER ld.bfd REQUIRED)
  find_program(FLYREC_NM nm REQUIRED)
  find_program(FLYREC_OBJCOPY objcopy REQUIRED)
  foreach(tool LINKER NM OBJCOPY)
    set(CMAKE_${tool} ${FLYREC_${tool}})
  endforeach()
endif()

include(CheckCSourceCompiles)
function(check_glibc minor result)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_c_source_compiles("#include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, ${minor}), \"\");" ${result})
endfunction()

check_glibc(${FLYREC_LEAST_GLIBC_MINOR} FLYREC_HAS_GLIBC)
if(NOT FLYREC_HAS_GLIBC)
  unset(FLYREC_HAS_GLIBC CACHE)
  message(FATAL_ERROR "flyrec needs glibc 2.${FLYREC_LEAST_GLIBC_MINOR} or later, and "
    "${CMAKE_C_COMPILER} builds for an older one, or for another C library")
endif()

check_glibc(34 FLYREC_HAS_UNIFIED_GLIBC)
set(FLYREC_LIBC_FILES libc.so.6)
set(FLYREC_LIBC_OPTIONS "")
if(NOT FLYREC_HAS_UNIFIED_GLIBC)
  list(PREPEND FLYREC_LIBC_FILES libpthread.so.0 libdl.so.2)
  set(FLYREC_LIBC_OPTIONS -lpthread -ldl)
endif()

# The versions under which conditions and timers got their present layouts.
set(FLYREC_GLIBC_VERSIONS FLYREC_GLIBC_OF_CONDITIONS="GLIBC_2.3.2" FLYREC_GLIBC_OF_TIMERS="GLIBC_2.3.3")
set(FLYREC_LOADER_FILES "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(TRANSFORM FLYREC_GLIBC_VERSIONS REPLACE "2\\.3\\.." 2.17)
  set(FLYREC_LOADER_FILES ld-linux-aarch64.so.1) # It has the stack protector's guard.
endif()
