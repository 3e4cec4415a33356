splitqmc_library(parallel SOURCES communicator.cpp PUBLIC splitqmc_core MPI::MPI_CXX)
