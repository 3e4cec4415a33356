// The orbitals of one thread's 16 bytes of columns at one point, for each kind of table.
#pragma once

#include "cuda/hybrid_point.cuh"
#include "cuda/slice_list.cuh"
#include "cuda/table_columns.cuh"
#include "orbitals/spline/orbital_formulas.hpp"

namespace splitqmc {

/// The column pairs of one item of a SliceList.
template <class Real>
struct ItemColumns {
  const Real* coefficients;
  std::int64_t stride;
  int first_pair;
  int pairs;
  int both;  ///< the first so many pairs give two reals each

  __device__ ItemColumns(const TableView& table, SliceList::Item item)
      : coefficients(static_cast<const Real*>(item.slice.coefficients) + 2 * item.offset),
        stride(item.slice.row_stride),
        first_pair(item.slice.first_pair + item.offset),
        pairs(min(pairs_in_thread<Real>, item.slice.pairs - item.offset)),
        both(max(0, min(table.full_pairs - first_pair, pairs))) {}

  template <Derivatives D>
  [[nodiscard]] __device__ BlochFactors<Columns<Real>> bloch_factors(const TableView& table,
                                                                     Vec3d fractions) const {
    BlochFactors<Columns<Real>> bloch;
    SPLITQMC_UNROLL
    for (int pair = 0; pair < pairs_in_thread<Real>; ++pair)
      bloch.template set<Real, order_of(D)>(pair, k_of_pair(table, first_pair + min(pair, pairs - 1)),
                                            fractions);
    return bloch;
  }
};

template <class Real, Derivatives D>
using ItemOrbitals = std::array<Columns<Real>, components_of(D)>;

/// Evaluates exp(2πi k·u) Σ_ijk B_i B_j B_k c_ijk and its derivatives.
template <Derivatives D, class Real>
__device__ ItemOrbitals<Real, D> orbitals_at(const TableView& table, const ItemColumns<Real>& columns,
                                             Vec3d point) {
  const auto stencil = make_stencil<Real, order_of(D)>(table, point);
  const StencilRows<Real> rows(columns.coefficients, stencil.first_row, columns.stride,
                               row_steps(table.mesh));
  const auto spline = einspline::contract<Columns<Real>>(
      stencil.weights, [&](int i, int j, int k) { return load_streaming(rows(i, j, k)); });
  return orbital_components<D>(spline, columns.template bloch_factors<D>(table, stencil.fractions),
                               table.to_fractions.as<Real>());
}

/// Evaluates hybrid orbitals. All the threads of a block must call it, with one point. They share the
/// harmonics, and skip the form that the point does not need.
template <Derivatives D, class Real>
__device__ ItemOrbitals<Real, D> orbitals_at(const HybridView& table, const ItemColumns<Real>& columns,
                                             Vec3d point) {
  __shared__ SharedRoom<HybridPoint<Real, D>, 1> shared_point;
  __shared__ SharedRoom<Harmonic<Real, D>, harmonics_up_to(largest_lmax)> harmonics;
  if (const auto thread = static_cast<int>(threadIdx.x); thread <= table.lmax) {
    const auto own = HybridPoint<Real, D>::at(table, point, locate_in_spheres(table, point));
    if (thread == 0) *shared_point.data() = own;
    if (own.region != Region::outside && thread <= own.atomic.lmax)
      own.atomic.set_harmonics(thread, harmonics.data());
  }
  __syncthreads();
  const HybridPoint<Real, D>& here = *shared_point.data();

  const auto bloch = columns.template bloch_factors<D>(table.spline, here.spline.fractions);
  ItemOrbitals<Real, D> components{};
  if (here.region != Region::core)
    components = here.on_mesh(table.spline, bloch, columns.coefficients, columns.stride,
                              [](const Real* from) { return load_streaming(from); });
  if (here.region != Region::outside) {
    const auto atomic = here.in_sphere(table.spline, harmonics.data(), bloch, columns.coefficients,
                                       columns.stride, [](const Real* from) { return load_cached(from); });
    components = here.region == Region::core ? atomic : blended(here.atomic, atomic, components);
  }
  return components;
}

/// Stores one point's results of an evaluation. All the threads of a warp must call it, in a block of at most
/// `Threads`; a spare one stores nothing.
template <int Threads, class Real, std::size_t Components>
__device__ void store_orbitals(const TableView& table, const Evaluation& call, std::int64_t point,
                               const ItemColumns<Real>& columns,
                               const std::array<Columns<Real>, Components>& components, bool is_spare) {
  Real* to = static_cast<Real*>(call.out) + point * call.point_stride +
             (first_real_of_pair(table, columns.first_pair) - call.first_real);
  store_reals<Threads>(to, call.component_stride, components, is_spare ? 0 : columns.pairs,
                       is_spare ? 0 : columns.both);
}

}  // namespace splitqmc
