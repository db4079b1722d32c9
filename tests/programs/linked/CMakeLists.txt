# Programs that use the library. They are strict ISO C and C++, to keep its headers so too.
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-pedantic)

function(linked_program name source)
  add_executable(linked_${name} ${source})
  target_link_libraries(linked_${name} PRIVATE flyrec)
  set_target_properties(linked_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(linked_programs linked_${name})
endfunction()

add_custom_target(linked_programs)
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(FILTER sources EXCLUDE REGEX "/jit\\.c$") # It steps through its machine code.
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(name MATCHES "^top_")
    foreach(level 0 1 2 3 s)
      linked_program(${name}-O${level} ${source})
      target_compile_options(linked_${name}-O${level} PRIVATE -O${level})
      if(NOT level STREQUAL 2)
        set_target_properties(linked_${name}-O${level} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      endif()
    endforeach()
  else()
    linked_program(${name} ${source})
  endif()
endforeach()

# It loads the library by itself.
target_link_options(linked_foreign PRIVATE LINKER:--as-needed)

# It rewrites the jump slots of plain PLT stubs.
target_link_options(linked_stubs PRIVATE -Wl,-z,lazy)
target_compile_options(linked_stubs PRIVATE -fcf-protection=none)
