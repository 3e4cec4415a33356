splitqmc_library(system SOURCES cell.cpp linear_system.cpp periodic_points.cpp radial_function.cpp
                 PUBLIC splitqmc_core)
