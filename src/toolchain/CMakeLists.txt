warpstep_layer(toolchain base ${CMAKE_DL_LIBS})
