warpstep_tests(vgpu)
add_dependencies(oracle_tests warpstep)

# Run on a machine with a GPU; docs/virtual-gpu.md says how.
add_executable(record_oracle EXCLUDE_FROM_ALL programs/record.cpp forms.cpp inputs.cpp)
target_include_directories(record_oracle PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(record_oracle PRIVATE base ${CMAKE_DL_LIBS})
