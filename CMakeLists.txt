cmake_minimum_required(VERSION 3.22)
project(flyrec VERSION 0.2.0 DESCRIPTION "A flight recorder for native programs" LANGUAGES C)

# As a part of another project, flyrec is its libraries alone.
option(FLYREC_COMMAND "Build the flyrec command" ${PROJECT_IS_TOP_LEVEL})
option(FLYREC_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FLYREC_INSTALL "Have cmake --install install flyrec" ${PROJECT_IS_TOP_LEVEL})
option(FLYREC_TESTS "Build the tests" OFF)
option(FLYREC_BENCH "Build the benchmarks, which need the tests" OFF)
option(FLYREC_FUZZ "Build the fuzzers, which need clang" OFF)
option(FLYREC_WERROR "Treat warnings as errors" OFF)
set(FLYREC_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# The build tree is laid out as the installed one, so the command finds its libraries in both.
set(LIBRARY_FOLDER lib)
if(IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  file(RELATIVE_PATH LIBRARY_FOLDER ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_LIBDIR})
elseif(CMAKE_INSTALL_LIBDIR)
  set(LIBRARY_FOLDER ${CMAKE_INSTALL_LIBDIR})
endif()
if(LIBRARY_FOLDER MATCHES "^\\.\\.")
  message(FATAL_ERROR "CMAKE_INSTALL_LIBDIR must lie inside the prefix, so that the tree can move")
endif()
set(PRELOAD_FOLDER ${LIBRARY_FOLDER}/flyrec)

include(cmake/Platform.cmake)
include(cmake/Compiler.cmake)
add_subdirectory(src)

if(FLYREC_EXAMPLES)
  add_subdirectory(examples)
endif()

if(FLYREC_INSTALL)
  include(cmake/Install.cmake)
endif()

if(FLYREC_INSTALL AND FLYREC_COMMAND AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()

if(FLYREC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(FLYREC_BENCH)
  add_subdirectory(bench)
endif()

if(FLYREC_FUZZ)
  add_subdirectory(fuzz)
endif()
