splitqmc_library(tables
  SOURCES exchange_table.cpp gather.cpp lane_table.cpp mpi_courier.cpp parcel.cpp shared_memory.cpp
          table_file.cpp table_set.cpp
  PUBLIC splitqmc_planner splitqmc_parallel
  PRIVATE splitqmc_io ${CMAKE_DL_LIBS})
