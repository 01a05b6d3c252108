warpstep_layer(toolchain base)
