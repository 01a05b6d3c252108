warpstep_tests(lint)
