warpstep_layer(clangd project)

# The prelude travels inside the program, as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS prelude.cuh)
file(READ prelude.cuh prelude)
file(CONFIGURE OUTPUT prelude.inc CONTENT [[R"prelude(@prelude@)prelude"]] @ONLY)
target_include_directories(clangd PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
