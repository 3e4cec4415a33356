// How a thread reads 16 bytes of a table's columns, and stores their orbitals.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "cuda/launch.cuh"
#include "einspline/lanes.hpp"
#include "einspline/tricubic.hpp"
#include "orbitals/table_calls.hpp"

namespace splitqmc {

template <class Real>
constexpr int pairs_in_thread = 16 / (2 * sizeof(Real));
template <class Real>
using Columns = einspline::Lanes<Real, 2 * pairs_in_thread<Real>>;

/// Returns columns + row × stride in one instruction, where the compiler's 64-bit arithmetic takes several.
template <class Real>
__device__ const Real* row_address(const Real* columns, unsigned row, std::int64_t stride) {
  const Real* address = nullptr;
  asm("mad.wide.u32 %0, %1, %2, %3;"
      : "=l"(address)
      : "r"(row), "r"(static_cast<unsigned>(stride * sizeof(Real))), "l"(columns));
  return address;
}

/// Finds some columns of the 64 rows around a point, which are numbered in 32 bits.
template <class Real>
class StencilRows {
 public:
  __device__ StencilRows(const Real* columns, std::int64_t first_row, std::int64_t stride,
                         einspline::RowSteps steps)
      : columns_(columns), stride_(stride), first_row_(first_row), steps_(steps) {}

  __device__ const Real* operator()(int i, int j, int k) const {
    return row_address(columns_ + k * stride_,
                       static_cast<unsigned>(first_row_) + static_cast<unsigned>(steps_.row(i, j, 0)),
                       stride_);
  }

 private:
  const Real* columns_;
  std::int64_t stride_;
  std::int64_t first_row_;
  einspline::RowSteps steps_;
};

/// Marked as read once, so that the table does not push the walkers' panels out of the cache.
template <class Real>
__device__ Columns<Real> load_streaming(const Real* from) {
  const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(from));
  Columns<Real> columns;
  std::memcpy(&columns, &bits, sizeof columns);
  return columns;
}

/// Reads rows that other points will soon need too.
template <class Real>
__device__ Columns<Real> load_cached(const Real* from) {
  const uint4 bits = __ldg(reinterpret_cast<const uint4*>(from));
  Columns<Real> columns;
  std::memcpy(&columns, &bits, sizeof columns);
  return columns;
}

/// Returns one column pair's terms in the first N results of a RatioRequest for Laplacians.
template <int N, class Real>
__device__ std::array<Real, N> laplacian_terms(
    einspline::Lanes<Real, 2> row,
    const std::array<einspline::Lanes<Real, 2>, components_of(Derivatives::laplacian)>& orbitals) {
  std::array<Real, N> terms{};
  SPLITQMC_UNROLL
  for (int r = 0; r < std::min(N, int{RatioRequest::most_results}); ++r) {
    const einspline::Lanes<Real, 2> orbital = orbitals[RatioRequest::component_of(r)];
    terms[r] = RatioRequest::is_imaginary(r) ? row[0] * orbital[1] - row[1] * orbital[0]
                                             : row[0] * orbital[0] + row[1] * orbital[1];
  }
  return terms;
}

/// Stores each thread's reals: two for each of its first `both` pairs, and one for each of the others up to
/// `pairs`. All the threads of a warp must call it, in a block of at most `Threads`.
template <int Threads, class Real, std::size_t Components>
__device__ void store_reals(Real* to, std::int64_t stride,
                            const std::array<Columns<Real>, Components>& components, int pairs, int both) {
  constexpr int most = 2 * pairs_in_thread<Real>;
  const bool is_whole = both == pairs_in_thread<Real> &&
                        (reinterpret_cast<std::uintptr_t>(to) | stride * sizeof(Real)) % 16 == 0;
  if (__all_sync(whole_warp, is_whole)) {
    SPLITQMC_UNROLL
    for (std::size_t c = 0; c < Components; ++c)
      *reinterpret_cast<Columns<Real>*>(to + c * stride) = components[c];
    return;
  }

  // Scattered four-byte stores cross PCIe twenty times more slowly than adjacent ones. So the warp lays its
  // reals end to end in shared memory, and adjacent threads store adjacent reals.
  __shared__ std::array<Real, Threads * most> values;
  __shared__ std::array<Real*, Threads * most> addresses;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int start = (static_cast<int>(threadIdx.x) - lane) * most;
  int end = pairs + both;
  SPLITQMC_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2)
    if (const int before = __shfl_up_sync(whole_warp, end, distance); lane >= distance) end += before;
  const int mine = start + end - pairs - both;
  const int total = __shfl_sync(whole_warp, end, warp_size - 1);
  for (int real = 0; real < pairs + both; ++real) addresses[mine + real] = to + real;
  SPLITQMC_UNROLL
  for (std::size_t c = 0; c < Components; ++c) {
    int next = mine;
    SPLITQMC_UNROLL
    for (int pair = 0; pair < pairs_in_thread<Real>; ++pair) {
      if (pair < pairs) values[next++] = components[c][2 * pair];
      if (pair < both) values[next++] = components[c][2 * pair + 1];
    }
    __syncwarp();
    for (int i = start + lane; i < start + total; i += warp_size) addresses[i][c * stride] = values[i];
    __syncwarp();
  }
}

}  // namespace splitqmc
