warpstep_layer(support base GTest::gtest GTest::gmock)
