// Nested panels of matrix rows, which turn row-by-row updates into matrix products.
//
// A *panel* is a run of rows. Work inside the innermost panel touches only its own rows. When a panel ends,
// the other rows of the panel that encloses it are brought up to date by one product. manual/methods.md
// derives this.
#pragma once

#include <span>
#include <vector>

#include "base/core/complex.hpp"
#include "base/core/range.hpp"
#include "base/device/device.hpp"

namespace splitqmc {

/// The panel sizes of the delayed update, outermost first.
inline std::vector<int> sweep_panels(int rows, bool gpu) {
  if (rows <= 32) return {32};
  if (!gpu) return {32, 8};
  if (rows <= 128) return {16};
  if (rows <= 512) return {64, 8};
  if (rows <= 1024) return {128, 32, 8};
  return {384, 128, 32, 8};
}

/// The innermost panel of the inversion from scratch.
inline constexpr int rows_in_elimination = 8;

/// The panel sizes of the inversion from scratch, outermost first.
inline std::vector<int> inversion_panels(int rows, bool gpu) {
  if (rows <= 32) return {rows_in_elimination};
  if (!gpu) return {64, rows_in_elimination};
  if (rows <= 512) return {32, rows_in_elimination};
  return {256, 32, rows_in_elimination};
}

/// Calls work(panel) on each innermost panel in order, and update(panel, enclosing rows) as each panel ends.
template <class Work, class Update>
void for_each_panel(Range rows, std::span<const int> sizes, const Work& work, const Update& update) {
  if (sizes.empty()) return work(rows);
  for (int first = rows.first; first < rows.last; first += sizes.front()) {
    const Range panel{first, std::min(first + sizes.front(), rows.last)};
    for_each_panel(panel, sizes.subspan(1), work, update);
    if (panel.size() < rows.size()) update(panel, rows);
  }
}

template <class Value>
inline constexpr Scalar scalar_of = is_complex<Value>
                                        ? (sizeof(Value) == 8 ? Scalar::complex_float
                                                              : Scalar::complex_double)
                                        : (sizeof(Value) == 4 ? Scalar::real_float : Scalar::real_double);

/// Row-major matrices of one shape, one for each walker.
template <class Value>
struct Matrices {
  Value* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t batch_stride = 0;

  [[nodiscard]] SPLITQMC_HD Value* row(std::int64_t matrix, int row) const {
    return data + matrix * batch_stride + row * row_stride;
  }
  [[nodiscard]] MatrixProduct::Matrix from(std::int64_t matrix, int first_row) const {
    return {row(matrix, first_row), row_stride, batch_stride};
  }
};

/// From each row of `enclosing` outside `panel`, subtracts the panel's rows with that row's `factors`.
/// Row 0 of `factors` belongs to the first enclosing row.
template <class Value>
void subtract_panel(Device& device, Range batch, const Matrices<Value>& matrices, int columns, Range panel,
                    Range enclosing, const Matrices<Value>& factors) {
  if (batch.size() == 0) return;
  device.multiply({.scalar = scalar_of<Value>,
                   .rows = enclosing.size() - panel.size(),
                   .columns = columns,
                   .depth = panel.size(),
                   .count = batch.size(),
                   .a = factors.from(batch.first, 0),
                   .b = matrices.from(batch.first, panel.first),
                   .c = matrices.from(batch.first, enclosing.first),
                   .alpha = -1,
                   .beta = 1,
                   .gap = {panel.first - enclosing.first, panel.last - enclosing.first}});
}

}  // namespace splitqmc
