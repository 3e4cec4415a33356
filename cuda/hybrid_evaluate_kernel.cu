// Hybrid orbitals and their derivatives at scattered points. A block takes some columns of one point.
#include "cuda/hybrid_kernels.hpp"
#include "cuda/item_orbitals.cuh"

namespace splitqmc {
namespace {

constexpr int most_threads = 128;

/// This kernel evaluates hybrid orbitals, with one thread for each point and each 16 bytes of columns.
template <class Real, Derivatives D>
__global__ void __launch_bounds__(most_threads, order_of(D) == 2 ? 2 : 4)
    hybrid_evaluate_kernel(const __grid_constant__ HybridView table, const __grid_constant__ SliceList list,
                           const __grid_constant__ Evaluation call, int blocks_in_point) {
  const std::int64_t point = blockIdx.x / blocks_in_point;
  // Threads past the end repeat the last item and store nothing, so that their warp stays whole.
  const auto index = static_cast<int>(blockIdx.x % blocks_in_point * blockDim.x + threadIdx.x);
  const ItemColumns<Real> columns(table.spline, list[min(index, list.items - 1)]);

  await_previous_kernel();
  store_orbitals<most_threads>(table.spline, call, point, columns,
                               orbitals_at<D>(table, columns, call.points[point]), index >= list.items);
}

/// This kernel carries out a WaveSpread, with one thread for each amplitude.
struct SpreadAmplitudes {
  WaveSpread request;

  __device__ void operator()(std::int64_t i) const {
    const auto band = static_cast<int>(i % request.bands);
    request.spread(i / request.bands, {band, band + 1});
  }
};

}  // namespace

void launch_hybrid_evaluation(cudaStream_t stream, const HybridView& table, std::span<const Slice> slices,
                              const Evaluation& evaluation) {
  with_kernel_types(table.spline.precision, evaluation.derivatives, [&](auto real, auto derivatives) {
    using Real = decltype(real);
    constexpr Derivatives wanted = decltype(derivatives)::value;
    for_each_slice_list(slices, pairs_in_thread<Real>, [&](const SliceList& list, bool /*first*/) {
      if (list.items == 0) return;
      const auto blocks = static_cast<int>(blocks_for(list.items, most_threads));
      const auto threads = static_cast<int>(warp_size * blocks_for(list.items, blocks * warp_size));
      launch_early(evaluation.starts_early, hybrid_evaluate_kernel<Real, wanted>,
                   blocks_for(evaluation.count * blocks, 1), threads, stream, table, list, evaluation,
                   blocks);
    });
  });
}

void launch_wave_spread(cudaStream_t stream, const WaveSpread& request) {
  launch_each(request.count * request.bands, stream, SpreadAmplitudes{request});
}

}  // namespace splitqmc
