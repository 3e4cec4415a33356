splitqmc_library(stats SOURCES series.cpp PUBLIC splitqmc_core)
