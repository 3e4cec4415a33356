splitqmc_test(batch SOURCES rig.cpp bookkeeping_test.cpp edges_test.cpp fixed_points_test.cpp
                      running_state_test.cpp walk_test.cpp
              LINK splitqmc_cpu splitqmc_model splitqmc_stats test_reference test_support $<TARGET_NAME_IF_EXISTS:splitqmc_gpu>)
