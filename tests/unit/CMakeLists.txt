find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# <folder>/<name>_test.c tests src/<folder>. A folder's own CMakeLists.txt adds its fixtures.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
# A processor in the name keeps a test to that one.
set(others x86_64 aarch64)
list(REMOVE_ITEM others ${CMAKE_SYSTEM_PROCESSOR})
list(FILTER sources EXCLUDE REGEX "_${others}_test")
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH path)
  string(REPLACE / _ folder ${path})
  cmake_path(GET source STEM name)
  add_executable(${folder}_${name} ${source})
  target_include_directories(${folder}_${name} PRIVATE .)
  target_link_libraries(${folder}_${name} PRIVATE
    flyrec_${folder} flyrec_heap_libc ${CMOCKA_LIBRARY})
  add_test(NAME unit/${path}/${name} COMMAND ${folder}_${name})
  set_tests_properties(unit/${path}/${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

file(GLOB_RECURSE lists CONFIGURE_DEPENDS CMakeLists.txt)
list(REMOVE_ITEM lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
