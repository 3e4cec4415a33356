splitqmc_library(bands
  SOURCES band_order.cpp crystal_checks.cpp eshdf_bands.cpp orbital_files.cpp select_orbitals.cpp twist.cpp
  PUBLIC splitqmc_system splitqmc_input PRIVATE BLAS::BLAS Boost::headers)
