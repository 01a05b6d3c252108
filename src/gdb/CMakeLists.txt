warpstep_layer(gdb base)
