// Sums of several terms at once over adjacent lanes of a warp.
#pragma once

#include <array>

#include "cuda/launch.cuh"
#include "einspline/portable.hpp"

namespace splitqmc {

/// Sums N terms over each group of N adjacent lanes, and returns term i's sum on lane i of the group. At each
/// step a lane passes half of its terms to a partner, which takes far fewer shuffles than N separate sums.
template <class T, std::size_t N>
__device__ T share_out_sums(const std::array<T, N>& terms, unsigned lanes = whole_warp) {
  if constexpr (N == 1) {
    return terms[0];
  } else {
    constexpr int half = N / 2;
    const bool upper = (threadIdx.x & half) != 0;
    std::array<T, half> kept;
    SPLITQMC_UNROLL
    for (int i = 0; i < half; ++i)
      kept[i] = (upper ? terms[i + half] : terms[i]) +
                __shfl_xor_sync(lanes, upper ? terms[i] : terms[i + half], half);
    return share_out_sums(kept, lanes);
  }
}

/// Sums a term over the lanes of a warp that are a multiple of `Distance` apart.
template <int Distance, class T>
__device__ T sum_at_intervals(T term) {
  SPLITQMC_UNROLL
  for (int distance = Distance; distance < warp_size; distance *= 2)
    term += __shfl_xor_sync(whole_warp, term, distance);
  return term;
}

}  // namespace splitqmc
