warpstep_tests(ptx)
