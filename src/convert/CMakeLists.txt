splitqmc_library(convert SOURCES convert.cpp plane_wave_file.cpp qe_run.cpp
                 PUBLIC splitqmc_core PRIVATE splitqmc_io LibXml2::LibXml2)
