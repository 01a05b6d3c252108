warpstep_tests(doctor)
add_dependencies(doctor_tests warpstep)
