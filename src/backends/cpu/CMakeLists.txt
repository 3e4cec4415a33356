splitqmc_library(cpu SOURCES cpu_batch.cpp cpu_device.cpp cpu_dots.cpp cpu_estimators.cpp cpu_hybrid.cpp cpu_splines.cpp
  PUBLIC splitqmc_physics PRIVATE OpenMP::OpenMP_CXX BLAS::BLAS)
# Lets the compiler vectorise sums. NaNs and infinities keep their meaning, which the drivers' guards rely on.
target_compile_options(splitqmc_cpu PRIVATE -fassociative-math -fno-signed-zeros -fno-trapping-math -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # A compiler that does not know the processor may tune for an old one, with 128-bit vectors.
  target_compile_options(splitqmc_cpu PRIVATE -mprefer-vector-width=256)
endif()
