# Debian packages, by CPack: one for each component of Install.cmake.
set(FLYREC_MAINTAINER "The flyrec project <flyrec@example.invalid>" CACHE STRING
  "The Maintainer field of the Debian packages")

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "${FLYREC_MAINTAINER}")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_COMPONENTS_ALL command library headers)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian/Finish.cmake)
set(CPACK_FLYREC_STRIP ${CMAKE_STRIP})

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SOURCE flyrec)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/${LIBRARY_FOLDER})
# CPack would put it before each package's own first line.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")

set(about "flyrec stays on in production, samples CPU time with whole stacks, records
waits and a program's own events, and keeps all of it when the program is
killed. It writes JFR files, and needs no JVM and no privileges.\n")
# The interposers use the library's private interface, so the versions must be the same.
set(same_library "libflyrec0 (= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME flyrec)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS ${same_library})
set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS "libcurl4, libdw1, liblzma5, libzstd1")
set(CPACK_DEBIAN_COMMAND_PACKAGE_SUGGESTS "binutils, libdebuginfod1, llvm-19")
set(CPACK_DEBIAN_COMMAND_DESCRIPTION "flight recorder for native programs\n${about}
This package has the command, which records programs and reads recordings.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libflyrec0)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
# Its imports have no versions for dpkg-shlibdeps to go by.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
string(REGEX MATCH "[0-9]+\\.[0-9]+" glibc "${glibc}")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libc6 (>= ${glibc})")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "flight recorder for native programs - shared library\n${about}
This package has the library that does the recording.")
file(WRITE ${PROJECT_BINARY_DIR}/debian/shlibs "libflyrec 0 libflyrec0 (>= ${PROJECT_VERSION})\n")
file(WRITE ${PROJECT_BINARY_DIR}/debian/triggers "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA
  ${PROJECT_BINARY_DIR}/debian/shlibs ${PROJECT_BINARY_DIR}/debian/triggers)

set(CPACK_DEBIAN_HEADERS_PACKAGE_NAME libflyrec-dev)
set(CPACK_DEBIAN_HEADERS_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_HEADERS_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_HEADERS_PACKAGE_DEPENDS "${same_library}, libc6-dev | libc-dev")
set(CPACK_DEBIAN_HEADERS_PACKAGE_SUGGESTS flyrec)
set(CPACK_DEBIAN_HEADERS_DESCRIPTION "flight recorder for native programs - development files\n${about}
This package has the headers, the static library, and the files for pkg-config
and CMake.")

include(CPack)
