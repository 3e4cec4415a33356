splitqmc_library(einspline SOURCES solve.cpp)
