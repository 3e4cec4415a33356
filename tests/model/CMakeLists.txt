splitqmc_test(model SOURCES geometry_test.cpp ewald_test.cpp forms_test.cpp orbital_files_test.cpp orbitals_test.cpp
                            physics_checks_test.cpp
              LINK splitqmc_model test_reference test_support)
