warpstep_tests(debug)
