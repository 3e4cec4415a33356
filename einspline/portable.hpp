// Marks for code that is compiled for both the host and the device.
// SPLITQMC_HD runs on either; SPLITQMC_KERNEL runs on the processor that its translation unit is built for.
#pragma once

#ifdef __CUDACC__
#define SPLITQMC_HD __host__ __device__ __forceinline__
#define SPLITQMC_KERNEL __device__ __forceinline__
#elif defined( \
    __SANITIZE_ADDRESS__)  // instrumented kernels, once inlined and unrolled, take very long to compile
#define SPLITQMC_HD inline
#define SPLITQMC_KERNEL inline
#else
#define SPLITQMC_HD inline __attribute__((always_inline))
#define SPLITQMC_KERNEL SPLITQMC_HD
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define SPLITQMC_UNROLL _Pragma("unroll")
#define SPLITQMC_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(__SANITIZE_ADDRESS__)
#define SPLITQMC_UNROLL
#define SPLITQMC_ROLLED
#else
#define SPLITQMC_UNROLL _Pragma("GCC unroll 16")
#define SPLITQMC_ROLLED
#endif
