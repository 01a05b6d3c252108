warpstep_tests(toolchain)

add_executable(print_gpus programs/print_gpus.cpp)
target_link_libraries(print_gpus PRIVATE toolchain)
add_dependencies(toolchain_tests print_gpus)
