warpstep_layer(debug gdb run)
