warpstep_tests(scaffold)
add_dependencies(scaffold_tests warpstep)
