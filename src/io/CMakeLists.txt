splitqmc_library(io SOURCES files.cpp hdf5.cpp text.cpp PUBLIC splitqmc_core PRIVATE HDF5::HDF5)
