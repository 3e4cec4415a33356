# The tables on a back end, which the installed library uses too, and the engine that adds the walkers.
splitqmc_library(placement
  SOURCES host_memory.cpp placed_tables.cpp seat.cpp synthetic_orbitals.cpp transport_trial.cpp
  PUBLIC splitqmc_tables splitqmc_cpu PRIVATE OpenMP::OpenMP_CXX)
splitqmc_library(engine SOURCES engine.cpp PUBLIC splitqmc_placement)
if(SPLITQMC_HAVE_CUDA)
  target_link_libraries(splitqmc_placement PUBLIC splitqmc_transport)
endif()
