warpstep_layer(scaffold project)
