warpstep_tests(base)
