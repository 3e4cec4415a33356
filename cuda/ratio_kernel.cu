// Orbitals dotted with rows, at many points that are known together. Sorted by cell, successive points mostly
// share all 64 coefficients, which then stay in registers; neighbouring cells find theirs in the caches.
//
// A warp takes 32 points. Its lanes form groups, each as wide as the table or the warp, and a group works
// through as many points as it has lanes, with a lane for each pair of columns.
#include <bit>
#include <cstring>

#include "cuda/kernels.hpp"
#include "cuda/lane_sums.cuh"
#include "cuda/launch.cuh"
#include "cuda/slice_list.cuh"
#include "cuda/table_columns.cuh"
#include "einspline/lanes.hpp"
#include "orbitals/spline/orbital_formulas.hpp"

namespace splitqmc {
namespace {

constexpr int warps = 2;

template <class Real>
using Pair = einspline::Lanes<Real, 2>;

/// A warp keeps the stencils, rows and running sums of its 32 points in this shared memory.
template <class Real, Derivatives D>
struct WarpPoints {
  std::array<Stencil<Real, order_of(D)>, warp_size> stencils;
  std::array<const Real*, warp_size> rows;
  std::array<std::array<Real, warp_size + 1>, warp_size> sums;  ///< [point][lane], padded against conflicts
};

template <class Real>
__device__ Pair<Real> load_pair(const Real* from) {
  using Native = std::conditional_t<sizeof(Real) == 4, float2, double2>;
  const Native pair = __ldg(reinterpret_cast<const Native*>(from));
  return {pair.x, pair.y};
}

/// The 64 coefficients around a cell, in registers.
template <class V>
class HeldCoefficients {
 public:
  template <class Load>
  __device__ explicit HeldCoefficients(const Load& load) {
    SPLITQMC_UNROLL
    for (int n = 0; n < 64; ++n) held_[n] = load(n / 16, n / 4 % 4, n % 4);
  }
  __device__ V operator()(int i, int j, int k) const { return held_[16 * i + 4 * j + k]; }

 private:
  std::array<V, 64> held_;
};

__device__ void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// Adds one pair's terms to the sums of the points `first` to `last` - 1. `Results` adjacent lanes do so
/// together, and each sums one of the results; spare ones among them add nothing.
template <int Results, class Real, Derivatives D>
__device__ void add_pair(const TableView& table, SliceList::Item item, bool is_spare, int first_real,
                         WarpPoints<Real, D>& points, int first, int last, int lane) {
  const int pair = item.slice.first_pair + item.offset;
  const int real = first_real_of_pair(table, pair) - first_real;
  const bool both = pair < table.full_pairs;
  const Vec3d k = k_of_pair(table, pair);
  // Each point has its own row, far from the others in memory.
  if (lane % 4 == 0)
    for (int point = first + 1; point < last; ++point) prefetch(points.rows[point] + real);

  const auto add_point = [&](int point, const auto& spline_at) {
    const Real* row = points.rows[point] + real;
    const Pair<Real> weights{is_spare ? 0 : __ldg(row), both && !is_spare ? __ldg(row + 1) : 0};
    const auto& stencil = points.stencils[point];
    BlochFactors<Pair<Real>> bloch;
    bloch.template set<Real, order_of(D)>(0, k, stencil.fractions);
    const auto orbitals =
        orbital_components<D>(spline_at(stencil.weights), bloch, table.to_fractions.as<Real>());
    if constexpr (D == Derivatives::value)
      points.sums[point][lane] += weights[0] * orbitals[0][0] + weights[1] * orbitals[0][1];
    else
      points.sums[point][lane] +=
          share_out_sums(laplacian_terms<Results>(weights, orbitals),
                         ((1U << Results) - 1) << (threadIdx.x % warp_size / Results * Results));
  };

  const Real* columns = static_cast<const Real*>(item.slice.coefficients) + 2 * item.offset;
  const std::int64_t stride = item.slice.row_stride;
  SPLITQMC_ROLLED
  for (int point = first; point < last;) {
    const std::int64_t cell = points.stencils[point].first_row;
    const StencilRows<Real> rows(columns, cell, stride, row_steps(table.mesh));
    // Adds the points of this cell from coefficients that are in registers, and returns the first point
    // beyond it.
    const auto add_cell = [&](const auto& spline_at) {
      int next = point;
      SPLITQMC_ROLLED
      do add_point(next++, spline_at);
      while (next < last && points.stencils[next].first_row == cell);
      return next;
    };
    if constexpr (D != Derivatives::value) {
      add_point(point++, [&](const auto& weights) {
        return einspline::contract<Pair<Real>>(weights,
                                               [&](int x, int y, int z) { return load_pair(rows(x, y, z)); });
      });
    } else if constexpr (sizeof(Real) == 4) {
      const HeldCoefficients<Pair<Real>> held([&](int x, int y, int z) { return load_pair(rows(x, y, z)); });
      point = add_cell([&](const auto& weights) { return einspline::contract<Pair<Real>>(weights, held); });
    } else {
      // The registers hold only one column of doubles, but the ratio is linear in the two.
      int next = point;
      SPLITQMC_ROLLED
      for (int column = 0; column < 2; ++column) {
        const HeldCoefficients<Real> held([&](int x, int y, int z) { return __ldg(rows(x, y, z) + column); });
        next = add_cell([&](const auto& weights) {
          const Real value = einspline::contract<Real>(weights, held)[0];
          return std::array{Pair<Real>{column == 0 ? value : 0, column == 1 ? value : 0}};
        });
      }
      point = next;
    }
  }
}

/// This kernel computes the determinant ratio Σ_j φ_j(r) row_j at each point r, taking the `sorted` points in
/// order. `Results` is the request's results_of_point, rounded up to a power of two.
template <class Real, Derivatives D, int Results>
__global__ void __launch_bounds__(warps* warp_size, sizeof(Real) == 4 ? 6 : 4)
    ratio_kernel(const __grid_constant__ TableView table, const __grid_constant__ SliceList list,
                 const __grid_constant__ Rows rows, const __grid_constant__ RatioRequest call,
                 SortedPoints sorted, int width, bool first_list) {
  __shared__ alignas(
      16) unsigned char memory[warps][sizeof(WarpPoints<Real, D>)];  // NOLINT(*-avoid-c-arrays)
  auto& points = *reinterpret_cast<WarpPoints<Real, D>*>(memory[threadIdx.x / warp_size]);
  const int own = static_cast<int>(threadIdx.x) % warp_size;
  const std::int64_t left = (sorted.count != nullptr ? *sorted.count : call.count) - (thread_in_grid() - own);
  if (left <= 0) return;
  const int count = left < warp_size ? static_cast<int>(left) : warp_size;

  const std::uint32_t point = own < count ? sorted.order[thread_in_grid()] : 0;
  if (own < count) {
    points.stencils[own] = make_stencil<Real, order_of(D)>(table, call.points[point]);
    points.rows[own] = row_of<Real>(rows, call.row[point]);
    for (int lane = 0; lane < width; ++lane) points.sums[own][lane] = 0;
  }
  __syncwarp();

  // The last few pairs go to narrower groups, or most of the warp would be idle.
  for (int done = 0, group = width; done < list.items; done += group) {
    while (group > Results && 4 * (list.items - done) < 3 * group) group /= 2;
    const int lane = own & (group - 1);
    const int first = own - lane;
    if (done + (lane & -Results) < list.items && first < count)
      add_pair<Results>(table, list[min(done + lane, list.items - 1)],
                        Results > 1 && done + lane >= list.items, rows.first_real, points, first,
                        min(first + group, count), lane);
    __syncwarp();
  }

  if (own >= count) return;
  double* out = call.out + std::int64_t{point} * call.results_of_point;
  for (int r = 0; r < call.results_of_point; ++r) {
    double sum = first_list ? 0 : out[r];
    for (int other = r; other < width; other += Results) sum += points.sums[own][other];
    out[r] = sum;
  }
}

}  // namespace

void launch_ratios(const GpuQueue& queue, const TableView& table, std::span<const Slice> slices,
                   const Rows& rows, const RatioRequest& request) {
  if (request.count == 0) return;
  launch_sorted_ratios(queue.stream, table, slices, rows, request,
                       {launch_locality_sort(queue, table, request.points, request.count)});
}

void launch_sorted_ratios(cudaStream_t stream, const TableView& table, std::span<const Slice> slices,
                          const Rows& rows, const RatioRequest& request, SortedPoints sorted) {
  with_real_type(table.precision, [&](auto real) {
    using Real = decltype(real);
    const int results = request.results_of_point;
    const auto kernel = !request.laplacian ? ratio_kernel<Real, Derivatives::value, 1>
                        : results == 1     ? ratio_kernel<Real, Derivatives::laplacian, 1>
                        : results == 4     ? ratio_kernel<Real, Derivatives::laplacian, 4>
                                           : ratio_kernel<Real, Derivatives::laplacian, 8>;
    for_each_slice_list(slices, 1, [&](const SliceList& list, bool first) {
      const int width = std::min(
          warp_size, static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(list.items, results)))));
      launch(kernel, blocks_for(request.count, warps * warp_size), warps * warp_size, stream, table, list,
             rows, request, sorted, width, first);
    });
  });
}

}  // namespace splitqmc
