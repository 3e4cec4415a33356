splitqmc_library(batch SOURCES batch_memory.cpp constants.cpp layout.cpp potential_views.cpp walker_store.cpp
  PUBLIC splitqmc_orbitals splitqmc_system)
