warpstep_tests(lsp)
