// Orbitals and their derivatives at scattered points. A thread takes 16 bytes of each of a point's 64 rows.
#include "cuda/item_orbitals.cuh"
#include "cuda/kernels.hpp"

namespace splitqmc {
namespace {

constexpr int threads = 128;

/// This kernel evaluates the orbitals, with one thread for each point and each 16 bytes of columns.
template <class Real, Derivatives D>
__global__ void __launch_bounds__(threads, order_of(D) == 2 ? 2 : 4)
    evaluate_kernel(const __grid_constant__ TableView table, const __grid_constant__ SliceList list,
                    const __grid_constant__ Evaluation call, const std::uint32_t* order) {
  // Threads past the end repeat the last item and store nothing, so that their warp stays whole.
  const std::int64_t last = call.count * list.items - 1;
  if (thread_in_grid() - threadIdx.x % warp_size > last) return;
  const bool is_spare = thread_in_grid() > last;
  const std::int64_t index = is_spare ? last : thread_in_grid();
  const std::int64_t place = index / list.items;
  const std::int64_t point = order != nullptr ? order[place] : place;
  const ItemColumns<Real> columns(table, list[static_cast<int>(index - place * list.items)]);

  await_previous_kernel();
  store_orbitals<threads>(table, call, point, columns, orbitals_at<D>(table, columns, call.points[point]),
                          is_spare);
}

}  // namespace

void launch_evaluation(const GpuQueue& queue, const TableView& table, std::span<const Slice> slices,
                       const Evaluation& evaluation) {
  // Sorting pays if the points share many rows, and the table is too large for the cache.
  const std::int64_t rows = locality_keys(table.mesh);
  constexpr std::int64_t cached_bytes = std::int64_t{32} << 20;
  const bool sorts = evaluation.may_sort && 64 * evaluation.count > rows &&
                     2 * rows * table.pairs * bytes_of(table.precision) > cached_bytes;
  const std::uint32_t* order =
      sorts ? launch_locality_sort(queue, table, evaluation.points, evaluation.count) : nullptr;
  with_kernel_types(table.precision, evaluation.derivatives, [&](auto real, auto derivatives) {
    using Real = decltype(real);
    constexpr Derivatives wanted = decltype(derivatives)::value;
    for_each_slice_list(slices, pairs_in_thread<Real>, [&](const SliceList& list, bool /*first*/) {
      launch_early(evaluation.starts_early && !sorts, evaluate_kernel<Real, wanted>,
                   blocks_for(evaluation.count * list.items, threads), threads, queue.stream, table, list,
                   evaluation, order);
    });
  });
}

}  // namespace splitqmc
