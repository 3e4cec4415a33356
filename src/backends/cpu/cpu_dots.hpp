// The host's projections and dot products of gradients, for any kind of orbitals.
#pragma once

#include <functional>
#include <span>

#include "orbitals/spline/spline_kernels.hpp"

namespace splitqmc {

/// Some adjacent slices, with the function that evaluates them.
struct CpuOrbitals {
  const TableView& table;
  std::span<const Slice> slices;
  std::function<void(const Evaluation&)> evaluate;
};

/// The first partial sum is the whole, and the others are 0.
void project_on_cpu(const CpuOrbitals& orbitals, const Projection& projection, int partial_sums,
                    const KeptGradients& kept);
/// Serves a request that has more than one result for each point.
void dot_gradients_on_cpu(const CpuOrbitals& orbitals, const Rows& rows, const RatioRequest& request);

}  // namespace splitqmc
