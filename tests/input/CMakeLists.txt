splitqmc_test(input
  SOURCES samples.cpp summary.cpp deck_test.cpp deck_faults_test.cpp limits_test.cpp other_files_test.cpp
          manual_test.cpp program_test.cpp
  LINK splitqmc_input test_support)
target_compile_options(test_input PRIVATE -O0)  # tables of strings: slow to optimise, quick to run
add_dependencies(test_input splitqmc)
