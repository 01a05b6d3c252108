warpstep_tests(dap)
