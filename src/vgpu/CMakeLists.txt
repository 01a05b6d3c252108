warpstep_layer(vgpu ptx shim)
