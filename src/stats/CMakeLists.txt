splitqmc_library(stats SOURCES series.cpp PUBLIC splitqmc_core)
splitqmc_library(analysis SOURCES analysis.cpp data_table.cpp extrapolation.cpp plot.cpp present.cpp
                 PUBLIC splitqmc_stats PRIVATE splitqmc_io nlohmann_json::nlohmann_json)
