warpstep_layer(doctor toolchain)
