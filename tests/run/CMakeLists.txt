warpstep_tests(run)
