warpstep_tests(run)
add_dependencies(run_tests warpstep)
