splitqmc_test(tables SOURCES rig.cpp simulated_gpu.cpp transports_test.cpp whole_tables_test.cpp population_test.cpp
              fallback_test.cpp RANKS 2 3 4 6 LINK test_mpi_main test_reference splitqmc_app)

splitqmc_test(planner SOURCES gpu_choice_test.cpp host_memory_test.cpp planner_test.cpp LINK test_support splitqmc_app)

splitqmc_test(streams SOURCES checked_device.cpp stream_checker.cpp stream_checker_test.cpp stream_order_test.cpp
              RANKS 3 LINK test_mpi_main test_reference splitqmc_cpu splitqmc_tables)

# The wrappers have the signatures of CUDA 13, whose compiler launches kernels through other calls than before.
if(SPLITQMC_HAVE_CUDA AND CUDAToolkit_VERSION_MAJOR EQUAL 13)
  splitqmc_test(several_gpus SOURCES rig.cpp several_gpus.cpp several_gpus_test.cpp simulated_gpu.cpp
                RANKS 3 LINK test_mpi_main test_reference splitqmc_app)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS several_gpus.cpp)
  file(STRINGS several_gpus.cpp wrapped REGEX "^SPLITQMC_WRAP")
  list(TRANSFORM wrapped REPLACE "^SPLITQMC_WRAP\\(([A-Za-z_]+),.*" "LINKER:--wrap=\\1")
  target_link_options(test_several_gpus PRIVATE ${wrapped})
endif()
