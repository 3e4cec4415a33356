// The sizes of a walker's matrices.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/core/range.hpp"
#include "orbitals/table_calls.hpp"

namespace splitqmc {

/// Where the gradients of the orbitals at each electron are kept. They take three times the room of the
/// inverses. If they are nowhere, each sweep evaluates them again. Walkers with room to spare keep the
/// Laplacians too, which come almost free with a move and save the kinetic energy a pass over the table.
enum class Gradients : std::uint8_t { with_laplacians, in_walkers, beside_table, nowhere };

/// The numbers of electrons, and the length of the matrix rows that a walker keeps for each.
struct WalkerLayout {
  int electrons = 0;
  int first_down = 0;
  int real_bytes = 0;
  int reals_per_value = 1;  ///< 2 for complex orbitals
  int row_reals = 0;        ///< in every row of either spin: the widest table's, padded to 16 bytes

  Gradients gradients = Gradients::in_walkers;

  /// Walkers that lack their gradients are moved by projections; see orbitals/projection.hpp.
  [[nodiscard]] SPLITQMC_HD bool has_gradients() const { return derivative_rows() > 0; }
  [[nodiscard]] SPLITQMC_HD bool has_laplacians() const { return gradients == Gradients::with_laplacians; }
  /// The rows of derivatives that a walker keeps for each electron.
  [[nodiscard]] SPLITQMC_HD int derivative_rows() const {
    return has_laplacians() ? 4 : gradients == Gradients::in_walkers ? 3 : 0;
  }
  /// What a walker needs of the orbitals at an electron's new position.
  [[nodiscard]] Derivatives derivatives() const {
    return has_laplacians()  ? Derivatives::laplacian
           : has_gradients() ? Derivatives::gradient
                             : Derivatives::value;
  }
  [[nodiscard]] SPLITQMC_HD int spin_of(int electron) const { return electron < first_down ? 0 : 1; }
  [[nodiscard]] SPLITQMC_HD Range electrons_of(int spin) const {
    return spin == 0 ? Range{0, first_down} : Range{first_down, electrons};
  }
  [[nodiscard]] SPLITQMC_HD int row_values() const { return row_reals / reals_per_value; }
  [[nodiscard]] std::int64_t row_bytes() const { return std::int64_t{row_reals} * real_bytes; }
  [[nodiscard]] std::int64_t inverse_bytes() const { return electrons * row_bytes(); }
  [[nodiscard]] int largest_determinant() const { return std::max(first_down, electrons - first_down); }
};

}  // namespace splitqmc
