warpstep_layer(findings base)
