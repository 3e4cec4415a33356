splitqmc_library(output SOURCES progress_meter.cpp report.cpp section_files.cpp
                 PUBLIC splitqmc_core PRIVATE splitqmc_io nlohmann_json::nlohmann_json)
target_compile_definitions(splitqmc_output PRIVATE SPLITQMC_VERSION="${PROJECT_VERSION}")
