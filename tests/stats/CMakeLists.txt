splitqmc_test(stats SOURCES stats_test.cpp LINK splitqmc_analysis test_support fmt::fmt)
