splitqmc_test(end_to_end
  SOURCES workplace.cpp plain_dmc.cpp failures_test.cpp outputs_test.cpp reference_energies_test.cpp restart_test.cpp
          same_walk_test.cpp split_tables_test.cpp
  LINK test_support test_reference splitqmc_analysis splitqmc_checkpoint splitqmc_input splitqmc_io splitqmc_model)
add_dependencies(test_end_to_end splitqmc)
target_compile_options(test_end_to_end PRIVATE -O0)  # it only waits for the program
