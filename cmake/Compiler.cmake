set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# Files reuse static names, and libflyrec.a is made from machine code.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${build_type} OFF)
get_directory_property(inherited_options COMPILE_OPTIONS)
if("${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${inherited_options}" MATCHES -flto)
  add_compile_options(-fno-lto)
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>")
# Other releases also warn of an initializer that names some of its members, and means zeros.
if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  add_compile_options(-Wno-missing-field-initializers)
endif()
if(FLYREC_WERROR)
  add_compile_options(-Werror)
endif()

# Flags for flyrec's own code. The programs that tests record stay as users would build them.
add_library(flyrec_flags INTERFACE)
target_include_directories(flyrec_flags INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(flyrec_flags INTERFACE FLYREC_VERSION="${PROJECT_VERSION}"
  FLYREC_LEAST_GLIBC_MINOR=${FLYREC_LEAST_GLIBC_MINOR} ${FLYREC_GLIBC_VERSIONS})
target_compile_options(flyrec_flags INTERFACE -fsigned-char
  -fvisibility=hidden -fno-common -ffunction-sections -fdata-sections -fasynchronous-unwind-tables
  -Wmissing-prototypes -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
target_link_options(flyrec_flags INTERFACE -Wl,--gc-sections)
if(FLYREC_SANITIZE)
  target_compile_definitions(flyrec_flags INTERFACE FLYREC_SANITIZE)
  target_compile_options(flyrec_flags INTERFACE
    -fsanitize=${FLYREC_SANITIZE} -fno-sanitize-recover=all -UNDEBUG)
  target_link_options(flyrec_flags INTERFACE -fsanitize=${FLYREC_SANITIZE})
endif()
