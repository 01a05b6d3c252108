warpstep_tests(clangd)
