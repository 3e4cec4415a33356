splitqmc_test(io SOURCES io_test.cpp LINK splitqmc_io test_support)
target_compile_options(test_io PRIVATE -O0)
