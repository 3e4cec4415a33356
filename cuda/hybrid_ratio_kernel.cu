// Hybrid orbitals dotted with rows, in two passes. The first takes the points that need the mesh, sorted by
// cell, and the second those in spheres, sorted by atom and by radial knot.
//
// So the points of a block read the same rows. Its warps go through the columns with a lane for each column
// pair, and find those rows in the first-level cache.
#include <algorithm>

#include "cuda/hybrid_kernels.hpp"
#include "cuda/hybrid_ratio_terms.cuh"
#include "cuda/launch.cuh"
#include "cuda/slice_list.cuh"

namespace splitqmc {
namespace {

constexpr int warps = 4;
/// This is room for the values up to l = 5 at each of a warp's points.
constexpr int harmonic_bytes_in_warp = SphereValues<float>::most_points * harmonics_up_to(5) * sizeof(float);

/// It is not inlined, so that every kernel rounds alike and agrees on which pass takes a point.
__device__ __noinline__ SpherePosition position_of(const HybridView& table, Vec3d point) {
  return locate_in_spheres(table, point);
}

/// This kernel prepares the sort for one pass: it gives the points of that pass their keys and counts them,
/// and gives the others a key that sends them to the end.
struct SelectPoints {
  HybridView table;
  const Vec3d* points;
  SortInput sort;
  Form form;
  std::uint32_t last_key;

  __device__ void operator()(std::int64_t point) const {
    const SpherePosition position = position_of(table, points[point]);
    const bool selected = position.region != (form == Form::mesh ? Region::core : Region::outside);
    sort.numbers[point] = static_cast<std::uint32_t>(point);
    sort.keys[point] = !selected            ? last_key
                       : form == Form::mesh ? locality_key(table.spline, points[point])
                                            : radial_key(table, position);
    if (selected) atomicAdd(sort.counter, 1U);
  }
};

SortedPoints sorted_for_pass(const GpuQueue& queue, const HybridView& table, const RatioRequest& request,
                             Form form) {
  const SortInput sort = sort_input(queue, request.count);
  const auto last_key =
      static_cast<std::uint32_t>(form == Form::mesh ? locality_keys(table.spline.mesh) : table.knots);
  check_cuda(cudaMemsetAsync(sort.counter, 0, sizeof *sort.counter, queue.stream), "cudaMemsetAsync");
  launch_each(request.count, queue.stream, SelectPoints{table, request.points, sort, form, last_key});
  return {launch_sort(queue, request.count, last_key), sort.counter};
}

/// A tiling deals out the points of a block, which has `busy_warps` warps with `points_in_warp` each.
struct Tiling {
  int harmonic_stride;
  int points_in_warp;
  int busy_warps;
};

template <class Terms>
Tiling tiling_for(int lmax) {
  if constexpr (Terms::harmonic_unit == 0) {
    return {0, Terms::most_points, warps};
  } else {
    const auto stride = static_cast<int>(round_up(harmonics_up_to(lmax), Terms::harmonic_unit));
    const auto room =
        static_cast<int>(warps * harmonic_bytes_in_warp / (stride * sizeof(typename Terms::Harmonics)));
    return {stride, std::clamp(room / warps, 1, Terms::most_points), std::min(room, warps)};
  }
}

template <class Real>
__device__ LaneColumn<Real> column_of_lane(const TableView& table, const SliceList& list, int index,
                                           int first_real) {
  // Lanes past the end repeat the last pair, with no weight.
  const SliceList::Item item = list[min(index, list.items - 1)];
  const int pair = item.slice.first_pair + item.offset;
  return {static_cast<const Real*>(item.slice.coefficients) + 2 * item.offset, item.slice.row_stride,
          k_of_pair(table, pair), first_real_of_pair(table, pair) - first_real,
          index >= list.items       ? 0
          : pair < table.full_pairs ? 2
                                    : 1};
}

/// This kernel adds one pass's terms to the determinant ratio Σ_j φ_j(r) row_j at each of its points r.
template <class Terms>
__global__ void __launch_bounds__(warps* warp_size, sizeof(typename Terms::Number) == 4 ? 3 : 2)
    hybrid_ratio_kernel(const __grid_constant__ HybridView table, const __grid_constant__ SliceList list,
                        const __grid_constant__ Rows rows, const __grid_constant__ RatioRequest call,
                        SortedPoints sorted, Tiling tiling, bool first_list) {
  using Real = typename Terms::Number;
  __shared__ SharedRoom<typename Terms::Point, warps * Terms::most_points> points;
  __shared__ SharedRoom<std::byte, Terms::harmonic_unit == 0 ? 1 : warps * harmonic_bytes_in_warp> harmonics;
  const std::int64_t block_start = std::int64_t{blockIdx.x} * tiling.busy_warps * tiling.points_in_warp;
  const std::int64_t left_in_block = *sorted.count - block_start;
  if (left_in_block <= 0) return;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int start = static_cast<int>(threadIdx.x) / warp_size * tiling.points_in_warp;
  const PointsOfWarp<Terms> warp{
      points.data() + start,
      reinterpret_cast<typename Terms::Harmonics*>(harmonics.data()) + start * tiling.harmonic_stride,
      tiling.harmonic_stride,
      static_cast<int>(min(left_in_block - start, std::int64_t{tiling.points_in_warp})),
      call.results_of_point};

  const std::uint32_t own = lane < warp.count ? sorted.order[block_start + start + lane] : 0;
  ColumnPair<Real> pass_weights{};
  if (lane < warp.count) {
    pass_weights = Terms::prepare(table, call.points[own], position_of(table, call.points[own]),
                                  warp.points[lane], warp.harmonics + lane * warp.harmonic_stride);
    warp.points[lane].row = row_of<Real>(rows, call.row[own]);
  }

  __syncwarp();
  for (int done = 0; done < list.items; done += warp_size)
    Terms::add(table, column_of_lane<Real>(table.spline, list, done + lane, rows.first_real), warp);
  __syncwarp();
  if (lane >= warp.count) return;
  // Where the earlier pass has no weight, it has written nothing.
  const Real kept = first_list ? pass_weights[0] : 1;
  double* out = call.out + std::int64_t{own} * warp.results;
  for (int r = 0; r < warp.results; ++r)
    out[r] = (kept == 0 ? 0 : kept * out[r]) + pass_weights[1] * warp.points[lane].sums[r];
}

template <class Terms>
void launch_pass(const GpuQueue& queue, const HybridView& table, std::span<const Slice> slices,
                 const Rows& rows, const RatioRequest& request, Form form) {
  const SortedPoints sorted = sorted_for_pass(queue, table, request, form);
  const Tiling tiling = tiling_for<Terms>(table.lmax);
  for_each_slice_list(slices, 1, [&](const SliceList& list, bool first) {
    launch(hybrid_ratio_kernel<Terms>, blocks_for(request.count, tiling.busy_warps * tiling.points_in_warp),
           tiling.busy_warps * warp_size, queue.stream, table, list, rows, request, sorted, tiling, first);
  });
}

}  // namespace

void launch_hybrid_ratios(const GpuQueue& queue, const HybridView& table, std::span<const Slice> slices,
                          const Rows& rows, const RatioRequest& request) {
  if (request.count == 0) return;
  with_real_type(table.spline.precision, [&](auto real) {
    using Real = decltype(real);
    if (request.laplacian) {
      launch_pass<Laplacians<Real, Form::mesh>>(queue, table, slices, rows, request, Form::mesh);
      launch_pass<Laplacians<Real, Form::atomic>>(queue, table, slices, rows, request, Form::atomic);
    } else {
      launch_sorted_ratios(queue.stream, table.spline, slices, rows, request,
                           sorted_for_pass(queue, table, request, Form::mesh));
      launch_pass<SphereValues<Real>>(queue, table, slices, rows, request, Form::atomic);
    }
  });
}

}  // namespace splitqmc
