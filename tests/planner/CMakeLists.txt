splitqmc_test(planner SOURCES planner_test.cpp LINK test_support splitqmc_placement)
