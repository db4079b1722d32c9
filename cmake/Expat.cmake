# expat, cut off from the host. Its archive names malloc whichever allocator a parser is given, and
# it writes to stderr if the environment asks for that; settings/jfc_xml.c has the stand-ins.
# Its source of random bytes would need glibc 2.36.
find_library(EXPAT_SYSTEM_ARCHIVE libexpat.a REQUIRED)
set(EXPAT_ARCHIVE ${PROJECT_BINARY_DIR}/libexpat-flyrec.a)
if(${EXPAT_SYSTEM_ARCHIVE} IS_NEWER_THAN ${EXPAT_ARCHIVE} OR
   ${CMAKE_CURRENT_LIST_FILE} IS_NEWER_THAN ${EXPAT_ARCHIVE})
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CMAKE_OBJCOPY}
    --redefine-sym malloc=heap_alloc --redefine-sym realloc=heap_resize
    --redefine-sym free=heap_free --redefine-sym getenv=jfc_expat_getenv
    --redefine-sym arc4random_buf=jfc_expat_random
    --redefine-sym stderr=jfc_expat_stderr ${EXPAT_SYSTEM_ARCHIVE} ${EXPAT_ARCHIVE})
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${EXPAT_SYSTEM_ARCHIVE})
