include(${PROJECT_SOURCE_DIR}/cmake/Archives.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/GuestLibrary.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Folders.cmake)

target_link_libraries(flyrec_symbols PUBLIC ${IBERTY_ARCHIVE})
target_link_libraries(flyrec_settings PUBLIC ${EXPAT_ARCHIVE})

# The library carries both settings files; the installed copies are for people to start from.
set(CONF ${PROJECT_SOURCE_DIR}/conf)
set_source_files_properties(settings/jfc_source.c PROPERTIES
  COMPILE_DEFINITIONS FLYREC_CONF="${CONF}"
  OBJECT_DEPENDS "${CONF}/default.jfc;${CONF}/profile.jfc")

# AddressSanitizer calls setrlimit before it has mapped what its checks read.
if(FLYREC_SANITIZE MATCHES address)
  set_source_files_properties(preload/limits.c preload/next.c elf/loaded_symbol.c
    libc/${FLYREC_LIBC}/elf/loaded_objects.c PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=address)
endif()

# Each program links one of the two implementations of base/heap.h.
foreach(heap libc private)
  add_library(flyrec_heap_${heap} OBJECT base/heap_${heap}.c)
  target_link_libraries(flyrec_heap_${heap} PUBLIC flyrec_flags)
endforeach()

# All that only a host has. Tests that are the recorder themselves link these.
list(TRANSFORM FLYREC_HOST REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE host_objects)
add_library(flyrec_whole_host INTERFACE)
target_sources(flyrec_whole_host INTERFACE ${host_objects})
target_link_libraries(flyrec_whole_host INTERFACE ${FLYREC_SHARED})
set(FLYREC_SHARED ${FLYREC_SHARED} PARENT_SCOPE)
set(FLYREC_HOST ${FLYREC_HOST} PARENT_SCOPE)

set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

add_library(flyrec SHARED)
add_library(flyrec::flyrec ALIAS flyrec)
target_include_directories(flyrec INTERFACE ${headers})
# Its own calls stay inside it, also in a program that exports those of libflyrec.a.
target_link_options(flyrec PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(flyrec PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
flyrec_guest_library(flyrec ${LIBRARY_FOLDER} libflyrec.map
  OBJECTS ${FLYREC_HOST} flyrec_heap_private FOLDERS ${FLYREC_SHARED}
  ARCHIVES ${IBERTY_ARCHIVE} ${EXPAT_ARCHIVE})

include(${PROJECT_SOURCE_DIR}/cmake/StaticLibrary.cmake)

if(NOT FLYREC_COMMAND)
  return()
endif()

add_library(flyrec-preload MODULE)
# Its only reference to libflyrec is weak, which would not count as a need.
target_link_libraries(flyrec-preload PRIVATE -Wl,--no-as-needed flyrec -Wl,--as-needed)
set_target_properties(flyrec-preload PROPERTIES
  INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)
flyrec_guest_library(flyrec-preload ${PRELOAD_FOLDER} libc/${FLYREC_LIBC}/preload/preload.map
  OBJECTS flyrec_preload FOLDERS flyrec_elf flyrec_base)

# A program gets one of these, by its allocator; see protocol/next_program.c.
function(flyrec_alloc_library name)
  add_library(${name} MODULE)
  flyrec_guest_library(${name} ${PRELOAD_FOLDER} preload/alloc/alloc.map
    OBJECTS flyrec_preload_alloc ${ARGN} FOLDERS flyrec_preload flyrec_elf flyrec_base)
  add_dependencies(flyrec-preload ${name})
endfunction()
flyrec_alloc_library(flyrec-alloc)
flyrec_alloc_library(flyrec-alloc-replaced flyrec_preload_alloc_replaced)
flyrec_alloc_library(flyrec-alloc-jemalloc flyrec_preload_alloc_replaced flyrec_preload_alloc_jemalloc)

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
target_link_libraries(flyrec_tools_analysis_lines PUBLIC ZLIB::ZLIB ${FLYREC_LIBC_OPTIONS})
target_link_libraries(flyrec_tools_analysis_input PUBLIC Threads::Threads ZLIB::ZLIB ${LZ4_LIBRARY})

# The command carries the report's page.
file(GLOB page CONFIGURE_DEPENDS ../web/page.* ../web/*.js)
set_source_files_properties(tools/analysis/report/page.c PROPERTIES
  COMPILE_DEFINITIONS FLYREC_WEB="${PROJECT_SOURCE_DIR}/web" OBJECT_DEPENDS "${page}")

# The table of commands lies below the commands.
target_link_libraries(flyrec_tools_cli PUBLIC flyrec_tools_cli_commands)
add_executable(flyrec_cli tools/cli/main.c)
target_link_libraries(flyrec_cli PRIVATE flyrec_tools_cli flyrec_heap_libc)
target_compile_definitions(flyrec_tools_cli PRIVATE
  FLYREC_LIBRARY_FROM_BIN="../${LIBRARY_FOLDER}/$<TARGET_SONAME_FILE_NAME:flyrec>"
  FLYREC_PRELOAD_FROM_BIN="../${PRELOAD_FOLDER}/$<TARGET_FILE_NAME:flyrec-preload>")
set_target_properties(flyrec_cli PROPERTIES
  OUTPUT_NAME flyrec RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(flyrec_cli flyrec-preload)
include(${PROJECT_SOURCE_DIR}/cmake/Manual.cmake)
