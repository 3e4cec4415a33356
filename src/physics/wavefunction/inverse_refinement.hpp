// Refines an inverse that has lost a few digits, by one Newton step in double precision.
//
// With the residual E_jk = a_j · φ(r_k) - δ_jk, the step is a_j ← a_j - Σ_k E_jk a_k. That is two matrix
// products, where an inversion from scratch is a long chain of small kernels. The step leaves row j an error
// of Σ_k E_jk Δ_k, where Δ_k is the change of row k, so it also tells whether it was enough.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/panels.hpp"

namespace splitqmc {

/// What a Newton step has found in one row of an inverse.
struct RowRefinement {
  float residual_sq;  ///< Σ_k |E_jk|² / |a_j|²
  float change_sq;    ///< |Δ_j|²
};

/// Whether the step has left every row of a matrix a relative error below `limit`.
inline bool is_refined(std::span<const RowRefinement> rows, double limit) {
  double changes_sq = 0;
  for (const RowRefinement& row : rows) changes_sq += row.change_sq;
  return std::ranges::all_of(
      rows, [&](RowRefinement row) { return row.residual_sq * changes_sq <= limit * limit; });
}

/// Copies one row of a walker's inverse into a matrix in double precision.
template <class Value>
struct WidenInverse {
  Walkers<RealOf<Value>> walkers;
  ElectronRun run;
  Matrices<WideOf<Value>> matrices;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int size = run.of_walker.size();
    const Value* row = walkers.template row<Value>(walkers.index(run.walker(item), run.electron(item)));
    WideOf<Value>* to = matrices.row(item / size, static_cast<int>(item % size));
    for (int column = team.thread_index(); column < size; column += team.size())
      to[column] = value_cast<WideOf<Value>>(row[column]);
  }
};

/// Makes the step for one row. `overlaps` holds 1 + E, and `products` holds (1 + E) times the inverse.
template <class Value>
struct StoreRefinedRow {
  using Wide = WideOf<Value>;

  Walkers<RealOf<Value>> walkers;
  ElectronRun run;
  Matrices<Wide> overlaps;
  Matrices<Wide> products;
  RowRefinement* refinements;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int size = run.of_walker.size();
    const auto j = static_cast<int>(item % size);
    Value* row = walkers.template row<Value>(walkers.index(run.walker(item), run.electron(item)));
    std::array<double, 3> norms{};
    for (int k = team.thread_index(); k < size; k += team.size()) {
      const Wide old = value_cast<Wide>(row[k]);
      const Wide change = products.row(item / size, j)[k] - old;
      norms[0] += abs_sq(old);
      norms[1] += abs_sq(overlaps.row(item / size, j)[k] - make_value<Wide>(j == k ? 1 : 0, 0));
      norms[2] += abs_sq(change);
      row[k] = value_cast<Value>(old - change);
    }
    norms = team.template sum<double>(norms);
    if (team.thread_index() == 0)
      refinements[item] = {static_cast<float>(norms[1] / norms[0]), static_cast<float>(norms[2])};
  }
};

}  // namespace splitqmc
