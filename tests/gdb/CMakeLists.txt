warpstep_tests(gdb)
