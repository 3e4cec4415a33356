splitqmc_library(bench SOURCES kernel_bench.cpp PUBLIC splitqmc_orbitals)
