warpstep_tests(debug)
add_dependencies(debug_tests warpstep)
