# libflyrec.a holds one object, in which only the calls of flyrec.h are global. The program that
# links it may thus have an expat or a heap_alloc of its own, and cannot lose a constructor of ours.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libflyrec.map)
file(STRINGS libflyrec.map lines REGEX "^ *flyrec_[a-z0-9_]+;")
string(REGEX MATCHALL "flyrec_[a-z0-9_]+" calls "${lines}")
set(renaming "")
foreach(call ${calls})
  list(APPEND renaming --redefine-sym=${call}=own_${call} --redefine-sym=entry_${call}=${call}
    --keep-global-symbol=${call})
endforeach()

set(inputs $<TARGET_OBJECTS:flyrec_entries> ${host_objects} $<TARGET_OBJECTS:flyrec_heap_private>)
foreach(folder ${FLYREC_SHARED})
  list(APPEND inputs $<TARGET_FILE:${folder}>)
endforeach()
list(APPEND inputs ${IBERTY_ARCHIVE} ${EXPAT_ARCHIVE})

# No --gc-sections: with -r, ld drops .eh_frame, and makes some weak references strong.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/static/libflyrec.ld)
add_custom_command(OUTPUT flyrec.o
  COMMAND ${CMAKE_LINKER} -r -T ${script} -z noexecstack -o joined.o
          --start-group ${inputs} --end-group
  COMMAND ${CMAKE_OBJCOPY} ${renaming} joined.o flyrec.o
  DEPENDS ${script} libflyrec.map ${inputs}
          flyrec_entries ${FLYREC_HOST} flyrec_heap_private
  BYPRODUCTS joined.o COMMAND_EXPAND_LISTS VERBATIM)

add_library(flyrec_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/flyrec.o)
add_library(flyrec::static ALIAS flyrec_static)
target_include_directories(flyrec_static INTERFACE ${headers})
# For the same reasons as the shared library. A program ignores nodelete; a plugin needs it.
target_link_options(flyrec_static INTERFACE LINKER:-z,now,-z,nodelete)
target_link_libraries(flyrec_static INTERFACE ${FLYREC_LIBC_OPTIONS})
set_target_properties(flyrec_static PROPERTIES
  LINKER_LANGUAGE C OUTPUT_NAME flyrec EXPORT_NAME static
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${LIBRARY_FOLDER})
