# The programs that tests and benchmarks record, built as their users would build them: optimised,
# without frame pointers and without sanitizers. libNAME.c is a shared library.
enable_language(CXX)
add_compile_options(-O2 -fomit-frame-pointer)
add_link_options(-pthread -Wl,--build-id)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
set(tls_descriptors -mtls-dialect=gnu2)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(FILTER sources EXCLUDE REGEX "/(lister|switching)\\.c$") # Much of these is machine code.
  set(tls_descriptors -mtls-dialect=desc)
endif()
foreach(source ${sources})
  cmake_path(GET source STEM name)
  if(name MATCHES "^lib")
    add_library(program_${name} SHARED ${source})
  else()
    add_executable(program_${name} ${source})
  endif()
  set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "")
endforeach()

target_link_libraries(program_early PRIVATE program_libearly)
target_link_options(program_libearly PRIVATE -Wl,-z,initfirst)

# The loader would need more stack than its handler has.
target_link_options(program_spawner PRIVATE -Wl,-z,now)

# It rewrites the jump slot of a plain PLT stub.
target_link_options(program_shapes PRIVATE -Wl,-z,lazy)
target_compile_options(program_shapes PRIVATE -fcf-protection=none)

add_executable(program_sleepers-fp sleepers.c)
target_compile_options(program_sleepers-fp PRIVATE -fno-omit-frame-pointer)
set_target_properties(program_sleepers-fp PROPERTIES
  OUTPUT_NAME sleepers-fp EXPORT_COMPILE_COMMANDS OFF)

add_executable(program_signals-static signals.c)
target_link_options(program_signals-static PRIVATE -static)
set_target_properties(program_signals-static PROPERTIES
  OUTPUT_NAME signals-static EXPORT_COMPILE_COMMANDS OFF)

# The other ways in which a thread-local variable can be exported.
add_executable(program_tracer-own tracer.c libtracer.c)
add_executable(program_tracer-linked tracer.c)
target_link_libraries(program_tracer-linked PRIVATE -Wl,--no-as-needed program_libtracer)
set_target_properties(program_tracer-linked PROPERTIES
  OUTPUT_NAME tracer-linked EXPORT_COMPILE_COMMANDS OFF)
add_library(program_libtracer-desc SHARED libtracer.c)
target_compile_options(program_libtracer-desc PRIVATE ${tls_descriptors})
set_target_properties(program_tracer-own PROPERTIES
  OUTPUT_NAME tracer-own ENABLE_EXPORTS ON EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(program_libtracer-desc PROPERTIES
  OUTPUT_NAME libtracer-desc PREFIX "" EXPORT_COMPILE_COMMANDS OFF)

foreach(kind static static-pie)
  add_executable(program_spin-${kind} spin.c)
  target_link_options(program_spin-${kind} PRIVATE -${kind})
  set_target_properties(program_spin-${kind} PROPERTIES
    OUTPUT_NAME spin-${kind} EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_subdirectory(jvm_loading)
add_subdirectory(linked)
add_subdirectory(java)
