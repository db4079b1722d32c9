# What cmake --install puts where. No file names the prefix, so the tree can be moved.
# The components are the Debian packages: command, library and headers.
include(CMakePackageConfigHelpers)

if(FLYREC_COMMAND)
  install(TARGETS flyrec_cli RUNTIME DESTINATION bin COMPONENT command)
  install(TARGETS flyrec-preload flyrec-alloc flyrec-alloc-replaced flyrec-alloc-jemalloc
    LIBRARY DESTINATION ${PRELOAD_FOLDER} COMPONENT command)
  install(FILES conf/default.jfc conf/profile.jfc DESTINATION share/flyrec COMPONENT command)
endif()

install(TARGETS flyrec flyrec_static EXPORT flyrec
  LIBRARY DESTINATION ${LIBRARY_FOLDER} COMPONENT library NAMELINK_COMPONENT headers
  ARCHIVE DESTINATION ${LIBRARY_FOLDER} COMPONENT headers)
install(FILES include/flyrec.h include/flyrec.hpp DESTINATION include COMPONENT headers)

install(EXPORT flyrec NAMESPACE flyrec:: FILE flyrecConfig.cmake
  DESTINATION ${LIBRARY_FOLDER}/cmake/flyrec COMPONENT headers)
write_basic_package_version_file(flyrecConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/flyrecConfigVersion.cmake
  DESTINATION ${LIBRARY_FOLDER}/cmake/flyrec COMPONENT headers)

file(RELATIVE_PATH up_to_prefix /prefix/${LIBRARY_FOLDER}/pkgconfig /prefix)
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})
list(JOIN FLYREC_LIBC_OPTIONS " " libc_options)
configure_file(cmake/flyrec.pc.in flyrec.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/flyrec.pc
  DESTINATION ${LIBRARY_FOLDER}/pkgconfig COMPONENT headers)

# expat's notice is that of the very copy which is linked in. Its header has one too.
find_file(FLYREC_EXPAT_NOTICE NAMES libexpat1-dev/copyright expat/COPYING
  PATHS /usr/share/doc /usr/share/licenses NO_DEFAULT_PATH DOC "The licence of libexpat.a")
if(FLYREC_EXPAT_NOTICE)
  file(READ ${FLYREC_EXPAT_NOTICE} expat_notice)
else()
  find_file(EXPAT_HEADER expat.h REQUIRED)
  file(READ ${EXPAT_HEADER} expat_notice)
  string(REGEX MATCH " *Copyright[^*]*" expat_notice "${expat_notice}")
endif()
file(READ NOTICE notice)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS NOTICE)
file(WRITE ${PROJECT_BINARY_DIR}/doc/NOTICE
  "${notice}\nThe notice of Expat\n-------------------\n\n${expat_notice}")
install(FILES ${PROJECT_BINARY_DIR}/doc/NOTICE DESTINATION share/doc/flyrec COMPONENT library)
