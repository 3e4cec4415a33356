splitqmc_test(drivers SOURCES drivers_test.cpp LINK splitqmc_drivers)
