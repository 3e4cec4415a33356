// What a back end provides for spline orbitals.
#pragma once

#include <span>

#include "orbitals/kept_gradients.hpp"
#include "orbitals/table_calls.hpp"

namespace splitqmc {

/// A view holds what the kernels need to know of a spline table, apart from its coefficients.
struct TableView {
  Mat3d to_fractions;
  Vec3i mesh;
  Vec3<bool> antiperiodic;
  int full_pairs = 0;
  int pairs = 0;
  const double* k = nullptr;  ///< [axis][column pair]
  Precision precision = Precision::float64;
};

/// The kernels that evaluate tricubic B-splines. Each back end's Device also implements this interface, and
/// queues these calls in order with its other work.
class SplineKernels {
 public:
  virtual ~SplineKernels() = default;

  /// Writes the reals of these slices, and leaves the rest of each orbital row alone.
  virtual void evaluate(const TableView& table, std::span<const Slice> slices,
                        const Evaluation& evaluation) = 0;
  /// Sums over the reals of these slices; with no slices, the results are 0.
  virtual void evaluate_ratios(const TableView& table, std::span<const Slice> slices, const Rows& rows,
                               const RatioRequest& request) = 0;
  /// Carries out any stage but the closing, for these adjacent slices.
  virtual void project(const TableView& table, std::span<const Slice> slices, const Projection& projection,
                       int partial_sums, const KeptGradients& kept) = 0;
};

}  // namespace splitqmc
