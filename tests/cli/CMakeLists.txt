warpstep_tests(base)
add_dependencies(cli_tests warpstep)
