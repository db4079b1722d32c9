add_executable(example_shop shop.c)
target_link_libraries(example_shop PRIVATE flyrec -pthread)
set_target_properties(example_shop PROPERTIES OUTPUT_NAME shop)

add_executable(example_toy toy/main.c toy/parse.c toy/code_heap.c
  toy/generate_${CMAKE_SYSTEM_PROCESSOR}.c)
target_link_libraries(example_toy PRIVATE flyrec)
set_target_properties(example_toy PROPERTIES OUTPUT_NAME toy)
