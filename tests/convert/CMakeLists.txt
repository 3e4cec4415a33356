splitqmc_test(convert SOURCES convert_test.cpp LINK splitqmc_convert splitqmc_io test_support)
