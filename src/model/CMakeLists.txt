splitqmc_library(model SOURCES build_hamiltonian.cpp build_model.cpp describe_model.cpp starting_positions.cpp
                 PUBLIC splitqmc_bands splitqmc_hamiltonian splitqmc_wavefunction)
