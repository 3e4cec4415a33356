// The kernels behind a GPU's HybridKernels, which says what each does. They launch on the current GPU.
#pragma once

#include "cuda/kernels.hpp"
#include "orbitals/hybrid/hybrid_kernels.hpp"

namespace splitqmc {

void launch_hybrid_evaluation(cudaStream_t stream, const HybridView& table, std::span<const Slice> slices,
                              const Evaluation& evaluation);
void launch_hybrid_ratios(const GpuQueue& queue, const HybridView& table, std::span<const Slice> slices,
                          const Rows& rows, const RatioRequest& request);
void launch_hybrid_projection(cudaStream_t stream, const HybridView& table, std::span<const Slice> slices,
                              const Projection& projection, int partial_sums, const KeptGradients& kept);
void launch_wave_spread(cudaStream_t stream, const WaveSpread& request);

}  // namespace splitqmc
