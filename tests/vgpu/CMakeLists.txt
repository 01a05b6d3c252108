warpstep_tests(vgpu)
