splitqmc_library(planner SOURCES budget.cpp grouping.cpp plan.cpp shares.cpp topology.cpp traffic.cpp
                 PUBLIC splitqmc_core splitqmc_orbitals)
