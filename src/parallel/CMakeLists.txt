splitqmc_library(parallel SOURCES communicator.cpp threads.cpp
                 PUBLIC splitqmc_core MPI::MPI_CXX PRIVATE OpenMP::OpenMP_CXX)
