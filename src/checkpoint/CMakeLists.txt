splitqmc_library(checkpoint SOURCES checkpoint.cpp fingerprint.cpp walker_file.cpp
                 PUBLIC splitqmc_parallel PRIVATE splitqmc_bands splitqmc_input splitqmc_io)
