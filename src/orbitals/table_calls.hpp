// The arguments of a table's calls: non-owning views of memory that the evaluating device can reach.
// `void*` data has the table's precision, and strides count such reals. TableLayout defines an orbital row.
#pragma once

#include <cstdint>

#include "base/core/vec3.hpp"
#include "orbitals/table_layout.hpp"

namespace splitqmc {

/// The enumerator's value is the number of components, which are, in order:
/// value; x, y, z; then either the Laplacian or xx, xy, xz, yy, yz, zz.
enum class Derivatives : std::uint8_t { value = 1, gradient = 4, laplacian = 5, hessian = 10 };

constexpr int components_of(Derivatives derivatives) { return static_cast<int>(derivatives); }

/// A request for the orbitals, and perhaps their derivatives, at some points.
/// Real j of component c at point p goes to out[p × point_stride + c × component_stride + j - first_real].
struct Evaluation {
  const Vec3d* points = nullptr;  ///< Cartesian, anywhere in space
  std::int64_t count = 0;
  Derivatives derivatives = Derivatives::value;
  void* out = nullptr;
  std::int64_t point_stride = 0;
  std::int64_t component_stride = 0;
  int first_real = 0;
  /// A hint that the call is one of a chain of short kernels on one stream, whose latency matters most.
  bool starts_early = false;
  /// A hint that the points are scattered, and that the call is in no Recording, so the table may allocate
  /// the memory to take them in a better order.
  bool may_sort = false;

  [[nodiscard]] bool is_valid() const {
    return count == 0 || (count > 0 && points != nullptr && out != nullptr);
  }
};

/// The rows of inverse Slater matrices that orbitals are dotted with, numbered from `first_row`. With
/// i = r - first_row, real j of row r is data[(which ? which[i] : i) × stride + j - first_real].
struct Rows {
  const void* data = nullptr;
  std::int64_t stride = 0;
  const int* which = nullptr;
  std::int64_t count = 0;
  int first_real = 0;
  int first_row = 0;
  /// Whether each request lists its points in the order of their rows. Only then can a split table send the
  /// rows a few at a time, in buffers of bounded size.
  bool ascending = false;
};

/// A request for determinant ratios, like QMCPACK's evaluateDetRatios: out[p] is the orbital row at
/// points[p], or its Laplacian, dotted as plain reals with row number row[p].
struct RatioRequest {
  const Vec3d* points = nullptr;
  const int* row = nullptr;
  std::int64_t count = 0;
  bool laplacian = false;
  double* out = nullptr;
  /// With `laplacian`, this may be 4, or 7 for complex orbitals. Each point's result is then followed by
  /// Σ conj(row) × ∇φ: its real parts, and any imaginary ones.
  int results_of_point = 1;

  static constexpr int most_results = 7;
  static constexpr int results_with_gradients(int reals_per_value) { return 1 + 3 * reals_per_value; }
  /// For a request with `laplacian`, these say what a point's result number r holds.
  SPLITQMC_HD static constexpr int component_of(int r) { return r == 0 ? 4 : (r - 1) % 3 + 1; }
  SPLITQMC_HD static constexpr bool is_imaginary(int r) { return r > 3; }

  [[nodiscard]] std::int64_t results() const { return count * results_of_point; }
  [[nodiscard]] bool is_valid() const {
    return (laplacian || results_of_point == 1) &&
           (count == 0 || (count > 0 && points != nullptr && row != nullptr && out != nullptr));
  }
};

}  // namespace splitqmc
