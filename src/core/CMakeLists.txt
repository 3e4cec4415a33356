splitqmc_library(core SOURCES log.cpp PUBLIC fmt::fmt)
