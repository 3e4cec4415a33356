// What a warp of hybrid_ratio_kernel.cu adds to the ratios of its points, for 32 column pairs at a time.
//
// Each kind of terms has a Point for shared memory. Its prepare() fills one, and returns the weights of the
// earlier pass and of this one in the result. Its add() adds the column pairs' terms to the points' sums.
#pragma once

#include "cuda/hybrid_point.cuh"
#include "cuda/lane_sums.cuh"
#include "cuda/launch.cuh"
#include "einspline/lanes.hpp"

namespace splitqmc {

template <class Real>
using ColumnPair = einspline::Lanes<Real, 2>;

template <class Real>
__device__ ColumnPair<Real> load_column_pair(const Real* from) {
  const auto pair =
      __ldg(reinterpret_cast<const std::conditional_t<sizeof(Real) == 4, float2, double2>*>(from));
  return {pair.x, pair.y};
}

/// This is the column pair of one lane.
template <class Real>
struct LaneColumn {
  const Real* coefficients;
  std::int64_t stride;
  Vec3d k;
  int real;   ///< its place in a row of an inverse
  int reals;  ///< that it gives: 2, 1, or 0 in a spare lane

  [[nodiscard]] __device__ ColumnPair<Real> weights_in(const Real* row) const {
    return {reals > 0 ? __ldg(row + real) : 0, reals > 1 ? __ldg(row + real + 1) : 0};
  }
};

template <class Real>
__device__ Real dot_pair(ColumnPair<Real> a, ColumnPair<Real> b) {
  return a[0] * b[0] + a[1] * b[1];
}

/// Sums a term over each group of `Lanes` adjacent lanes.
template <int Lanes, class Real>
__device__ Real sum_over_lanes(Real term) {
  SPLITQMC_UNROLL
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    term += __shfl_xor_sync(whole_warp, term, distance);
  return term;
}

/// These are the points of one warp, in shared memory.
template <class Terms>
struct PointsOfWarp {
  typename Terms::Point* points;
  typename Terms::Harmonics* harmonics;  ///< [point][harmonic_stride]
  int harmonic_stride;
  int count;
  int results;  ///< of each point
};

/// These terms are the values of the atomic form. The quadrature points of one electron lie on one sphere,
/// and are adjacent after the sort, so the radial functions stay in registers from one point to the next.
template <class Real>
struct SphereValues {
  using Number = Real;
  using Harmonics = Harmonic<Real, Derivatives::value>;
  static constexpr int most_points = 96 / sizeof(Real);  ///< whole quadratures, if those have 12 points
  static constexpr int held = sizeof(Real) == 4 ? harmonics_up_to(5) : 16;
  static constexpr int harmonic_unit = sizeof(Real) == 4 ? 12 : 8;  ///< so many are summed without a branch

  /// This is what a lane needs of one point.
  struct alignas(16) Point {
    std::array<Real, 4> radial;
    std::int64_t first_row;
    Real distance;
    int harmonics;
    Vec3d fractions;
    const Real* row;
    std::array<Real, 1> sums;

    [[nodiscard]] __device__ bool shares_sphere_with(const Point& other) const {
      return first_row == other.first_row && distance == other.distance;
    }
  };

  __device__ static ColumnPair<Real> prepare(const HybridView& table, Vec3d where, SpherePosition position,
                                             Point& point, Harmonics* harmonics) {
    // The points of a sphere differ in the last bits of their distance. This drops those bits, or 1e-12 bohr.
    position.distance = static_cast<Real>((position.distance + 0x1p12) - 0x1p12);
    const auto stencil = make_atomic_stencil<Real, Derivatives::value>(table, where, position);
    point = {stencil.radial[0], stencil.first_row, static_cast<Real>(position.distance),
             harmonics_up_to(stencil.lmax), where * table.spline.to_fractions};
    for (int m = 0; m <= stencil.lmax; ++m) stencil.set_harmonics(m, harmonics);
    for (int lm = point.harmonics; lm % harmonic_unit != 0; ++lm) harmonics[lm] = {};
    return {1 - stencil.blend.weight, stencil.blend.weight};
  }

  /// It takes two points of a sphere at once, since one has too little work to fill the pipelines.
  __device__ static void add(const HybridView& table, const LaneColumn<Real>& column,
                             const PointsOfWarp<SphereValues>& warp) {
    for (int first = 0; first < harmonics_up_to(table.lmax); first += held) {
      std::array<ColumnPair<Real>, held> radial;
      SPLITQMC_ROLLED
      for (int p = 0; p < warp.count; ++p) {
        const Point& point = warp.points[p];
        if (point.harmonics <= first) continue;
        const bool is_new = p == 0 || !point.shares_sphere_with(warp.points[p - 1]);
        const std::array<int, 2> both{
            p, p + 1 < warp.count && point.shares_sphere_with(warp.points[p + 1]) ? p + 1 : p};
        p = both[1];
        const std::array weights{column.weights_in(point.row), column.weights_in(warp.points[p].row)};
        if (is_new) interpolate(column, point, first, radial);
        const std::array<ColumnPair<Real>, 2> sums = sum_harmonics(warp, both, first, radial);
        std::array<Real, 2> terms;
        SPLITQMC_UNROLL
        for (int i = 0; i < 2; ++i) {
          BlochFactors<ColumnPair<Real>> bloch;
          bloch.template set<Real, 0>(0, column.k, warp.points[both[i]].fractions);
          terms[i] = dot_pair<Real>(
              weights[i], orbital_components<Derivatives::value>({sums[i]}, bloch, Mat3<Real>{}).front());
        }

        // Each half of the warp sums the terms of one point.
        constexpr int half = warp_size / 2;
        const int lane = static_cast<int>(threadIdx.x) % warp_size;
        const Real handed = __shfl_xor_sync(whole_warp, lane < half ? terms[1] : terms[0], half);
        const Real sum = sum_over_lanes<half>((lane < half ? terms[0] : terms[1]) + handed);
        if (lane == 0 || (lane == half && both[1] != both[0]))
          warp.points[lane == 0 ? both[0] : both[1]].sums[0] += sum;
      }
    }
  }

 private:
  /// Sets the radial functions from harmonic `first` on. Where the harmonics are padding, it repeats the
  /// last.
  __device__ static void interpolate(const LaneColumn<Real>& column, const Point& point, int first,
                                     std::array<ColumnPair<Real>, held>& radial) {
    const std::array<Real, 4> weights = point.radial;
    const int count = point.harmonics - first;
    const Real* lowest = column.coefficients + (point.first_row + first) * column.stride;
    const std::int64_t knot = point.harmonics * column.stride;
    SPLITQMC_UNROLL
    for (int start = 0; start < held; start += harmonic_unit) {
      if (start >= count) break;
      SPLITQMC_UNROLL
      for (int i = start; i < start + harmonic_unit; ++i) {
        const auto at = [&](int j) {
          return load_column_pair(row_address(lowest + j * knot, min(i, count - 1), column.stride));
        };
        radial[i] = weights[0] * at(0) + weights[1] * at(1) + weights[2] * at(2) + weights[3] * at(3);
      }
    }
  }

  /// Returns Σ R_lm Y_lm over the held harmonics, at both points.
  __device__ static std::array<ColumnPair<Real>, 2> sum_harmonics(
      const PointsOfWarp<SphereValues>& warp, std::array<int, 2> both, int first,
      const std::array<ColumnPair<Real>, held>& radial) {
    const int count = warp.points[both[0]].harmonics - first;
    std::array<ColumnPair<Real>, 2> sums{};
    SPLITQMC_UNROLL
    for (int start = 0; start < held; start += harmonic_unit) {
      if (start >= count) break;
      SPLITQMC_UNROLL
      for (int lm = start; lm < start + harmonic_unit; lm += 4) {
        SPLITQMC_UNROLL
        for (int i = 0; i < 2; ++i) {
          const auto y = *reinterpret_cast<const einspline::Lanes<Real, 4>*>(
              warp.harmonics + both[i] * warp.harmonic_stride + first + lm);
          SPLITQMC_UNROLL
          for (int j = 0; j < 4; ++j) sums[i] = sums[i] + y[j] * radial[lm + j];
        }
      }
    }
    return sums;
  }
};

/// A pass takes the points that need one of the two forms.
enum class Form : std::uint8_t { mesh, atomic };

/// These terms are one form's part in the Laplacians. The blend is linear, so the two parts add up.
template <class Real, Form F>
struct Laplacians {
  using Number = Real;
  using Harmonics = Harmonic<Real, Derivatives::laplacian>;
  static constexpr int most_points = 24 / sizeof(Real);
  static constexpr int harmonic_unit = F == Form::atomic ? 1 : 0;
  static constexpr int padded_results = RatioRequest::most_results + 1;

  /// This is what a lane needs of one point.
  struct Point {
    HybridPoint<Real, Derivatives::laplacian> stencils;
    const Real* row;
    std::array<Real, padded_results> sums;
  };

  __device__ static ColumnPair<Real> prepare(const HybridView& table, Vec3d where,
                                             const SpherePosition& position, Point& point,
                                             [[maybe_unused]] Harmonics* harmonics) {
    point = {HybridPoint<Real, Derivatives::laplacian>::at(table, where, position)};
    if constexpr (F == Form::atomic)
      for (int m = 0; m <= point.stencils.atomic.lmax; ++m) point.stencils.atomic.set_harmonics(m, harmonics);
    return {static_cast<Real>(F == Form::atomic && position.region == Region::shell), 1};
  }

  __device__ static void add(const HybridView& table, const LaneColumn<Real>& column,
                             const PointsOfWarp<Laplacians>& warp) {
    using Components = std::array<ColumnPair<Real>, components_of(Derivatives::laplacian)>;
    const auto load = [](const Real* from) { return load_column_pair(from); };
    SPLITQMC_ROLLED
    for (int p = 0; p < warp.count; ++p) {
      const auto& here = warp.points[p].stencils;
      const ColumnPair<Real> weights = column.weights_in(warp.points[p].row);
      BlochFactors<ColumnPair<Real>> bloch;
      bloch.template set<Real, 2>(0, column.k, here.spline.fractions);
      Components part;
      if constexpr (F == Form::mesh) {
        part = here.on_mesh(table.spline, bloch, column.coefficients, column.stride, load);
        if (here.region == Region::shell) part = blended(here.atomic, Components{}, part);
      } else {
        part = here.in_sphere(table.spline, warp.harmonics + p * warp.harmonic_stride, bloch,
                              column.coefficients, column.stride, load);
        if (here.region == Region::shell) part = blended(here.atomic, part, Components{});
      }
      const Real sum = warp.results == 1 ? sum_over_lanes<warp_size>(dot_pair<Real>(weights, part.back()))
                                         : sum_at_intervals<padded_results>(share_out_sums(
                                               laplacian_terms<padded_results>(weights, part)));
      if (const int lane = static_cast<int>(threadIdx.x) % warp_size; lane < warp.results)
        warp.points[p].sums[lane] += sum;
    }
  }
};

}  // namespace splitqmc
