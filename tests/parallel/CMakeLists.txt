splitqmc_test(parallel SOURCES communicator_test.cpp LINK test_mpi_main RANKS 1 3)
