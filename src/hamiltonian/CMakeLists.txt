splitqmc_library(hamiltonian SOURCES ewald.cpp mpc.cpp quadrature.cpp semilocal.cpp
                 PUBLIC splitqmc_system PRIVATE splitqmc_einspline Boost::headers)
