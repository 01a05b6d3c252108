warpstep_tests(project)
add_dependencies(project_tests warpstep)
