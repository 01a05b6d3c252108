warpstep_layer(shim base)
