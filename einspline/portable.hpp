// Marks for code that is compiled for both the host and the device.
#pragma once

#ifdef __CUDACC__
#define SPLITQMC_HD __host__ __device__ __forceinline__
#else
#define SPLITQMC_HD inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SPLITQMC_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SPLITQMC_UNROLL
#else
#define SPLITQMC_UNROLL _Pragma("GCC unroll 16")
#endif
