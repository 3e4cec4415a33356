find_package(GTest REQUIRED)
include(GoogleTest)
splitqmc_precompile(test_headers HEADERS <random> <gmock/gmock.h> LINK GTest::gmock)

# splitqmc_test(NAME SOURCES file... LINK target... [RANKS count...]) makes the program test_NAME.
# With RANKS it has its own main(), and runs whole under mpiexec, once for each count.
function(splitqmc_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK;RANKS" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_compile_options(test_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)  # halves their build time
  target_link_libraries(test_${name} PRIVATE splitqmc_options ${ARG_LINK} GTest::gmock)
  splitqmc_use_precompiled(test_${name} test_headers)
  if(ARG_RANKS)
    foreach(ranks IN LISTS ARG_RANKS)
      add_test(NAME ${name}.ranks${ranks}
               COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_${name}>)
      set_tests_properties(${name}.ranks${ranks} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
        "OMP_NUM_THREADS=1;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1")
    endforeach()
  else()
    target_link_libraries(test_${name} PRIVATE GTest::gtest_main)
    gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
  endif()
endfunction()

splitqmc_add_subdirectories()
