// The determinant update: how the inverse Slater matrix follows an accepted move.
//
// Write a_j for electron j's column of the inverse, which a walker keeps as a row, and φ for the orbitals at
// the new position of electron i. The determinant ratio is R = a_i · φ, and Sherman and Morrison's formula
// gives
//
//     a_i ← a_i / R,      a_j ← a_j - (a_j · φ) a_i / R  for j ≠ i.
//
// During a sweep this is applied at once only within the innermost panel of rows (panels.hpp). When a panel
// ends, its rows a_m are exact, and any other row takes all of the panel's moves together:
//
//     a_j ← a_j - Σ_m (a_j · φ_m) a_m,      with φ_m = 0 for a rejected move.
//
// That is two matrix products. It is a nested form of the delayed update of McDaniel, D'Azevedo, Li, Wong and
// Kent, J. Chem. Phys. 147, 174107 (2017).
#pragma once

#include <vector>

#include "base/device/rows.hpp"
#include "physics/walkers/orbital_buffer.hpp"
#include "physics/wavefunction/panels.hpp"

namespace splitqmc {

/// One walker's place in a sweep.
struct Move {
  int walker;
  Range panel;   ///< the innermost
  int electron;  ///< whose move is to be decided; panel.first - 1 at the start of a panel

  [[nodiscard]] SPLITQMC_HD int place() const { return electron - panel.first; }
  [[nodiscard]] SPLITQMC_HD bool decides() const { return electron >= panel.first; }
  [[nodiscard]] SPLITQMC_HD bool proposes() const { return electron + 1 < panel.last; }
};

/// The rows that a move works on, which all have one length.
template <class Value>
struct MoveRows {
  Value* panel;  ///< of the inverse
  int length;
  const Value* orbitals;        ///< the values and three gradients at the trial position
  const Value* next_gradients;  ///< the three where the next electron stands

  [[nodiscard]] SPLITQMC_HD Value* row(int place) const { return panel + place * length; }
};

/// Applies Sherman and Morrison's formula to the rows of the moved electron's panel.
template <class Value, class Team>
SPLITQMC_KERNEL void sherman_morrison_update(const Team& team, const Move& move, const MoveRows<Value>& rows,
                                             Value inverse_ratio) {
  assert(move.panel.contains(move.electron));
  const int length = rows.length;
  Value* moved = rows.row(move.place());
  team.for_each_row({0, move.panel.size()}, length * sizeof(Value), [&](const auto& part, int other) {
    if (other == move.place()) return;
    Value* row = rows.row(other);
    subtract_row(part, row, conjugate(dot_rows(part, row, rows.orbitals, length) * inverse_ratio), moved,
                 length);
  });
  team.sync();
  scale_row(team, moved, conjugate(inverse_ratio), moved, length);
}

/// Where a sweep of one spin stores φ_m for each move of the outermost panel.
template <class Value>
struct AcceptedOrbitals {
  Matrices<Value> matrices;
  int first_electron = 0;
  int delay = 0;  ///< the rows of each matrix

  /// Returns null if there is no delay.
  [[nodiscard]] SPLITQMC_HD Value* row(int walker, int electron) const {
    return delay > 0 ? matrices.row(walker, (electron - first_electron) % delay) : nullptr;
  }
};

/// Gives a few rows the moves of a short panel. On a GPU this is faster than two narrow matrix products.
template <class Value>
struct ApplyShortPanel {
  static constexpr int moves = 8;                  ///< of a panel, at most
  static constexpr int rows = 16 / sizeof(Value);  ///< of one item

  Matrices<Value> inverse;
  Matrices<Value> accepted;  ///< from the panel's first move on
  int first_walker;
  int items;  ///< of each walker
  Range panel;
  Range enclosing;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const int walker = first_walker + static_cast<int>(item) / items;
    const int first_row = static_cast<int>(item) % items * rows;
    const int others = enclosing.size() - panel.size();
    const auto length = static_cast<int>(inverse.row_stride);
    // Rows and moves beyond the end repeat the last one, and are then left out.
    std::array<Value*, rows> own;
    std::array<const Value*, rows + moves> loaded;
    SPLITQMC_UNROLL
    for (int j = 0; j < rows; ++j) {
      const int row = enclosing.first + std::min(first_row + j, others - 1);
      loaded[j] = own[j] = inverse.row(walker, row < panel.first ? row : row + panel.size());
    }
    const auto move = [&](int m) { return std::min(m, panel.size() - 1); };
    SPLITQMC_UNROLL
    for (int m = 0; m < moves; ++m) loaded[rows + m] = accepted.row(walker, move(m));
    const auto overlaps = team.template sum<RealOf<Value>>(partial_overlaps(team, loaded, length));
    SPLITQMC_UNROLL
    for (int m = 0; m < moves; ++m) loaded[rows + m] = inverse.row(walker, panel.first + move(m));
    for_each_packet(team, loaded, length, [&](int packet, auto packets) {
      SPLITQMC_UNROLL
      for (int n = 0; n < rows * moves; ++n)
        if (n / rows < panel.size())
          packets[n % rows] = packets[n % rows].minus(overlaps[n], packets[rows + n / rows]);
      SPLITQMC_UNROLL
      for (int j = 0; j < rows; ++j)
        if (first_row + j < others) packets[j].store(own[j], packet);
    });
  }

 private:
  template <class Team>
  SPLITQMC_KERNEL static auto partial_overlaps(const Team& team,
                                               const std::array<const Value*, rows + moves>& loaded,
                                               int length) {
    std::array<Value, rows * moves> sums{};
    for_each_packet(team, loaded, length, [&](int, const auto& packets) {
      SPLITQMC_UNROLL
      for (int n = 0; n < rows * moves; ++n)
        sums[n] = packets[rows + n / rows].add_dot(sums[n], packets[n % rows]);
    });
    return sums;
  }
};

/// Starts the update for a move outside a sweep, such as a T-move: a_i ← a_i / R, and the new gradients.
template <class Value>
struct UpdateOwnRow {
  Walkers<RealOf<Value>> walkers;
  OrbitalValues<RealOf<Value>> orbital_values;
  const int* indices;

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t i) const {
    const int length = walkers.layout.row_values();
    const Value* orbitals = orbital_values.template orbitals<Value>(i);
    Value* row = walkers.template row<Value>(indices[i]);
    scale_row(team, row, conjugate(reciprocal(dot_rows(team, row, orbitals, length))), row, length);
    if (walkers.layout.has_gradients())
      copy_row(team, walkers.template gradients<Value>(indices[i]), orbitals + length,
               walkers.layout.derivative_rows() * length);
  }
};

/// Completes that update for one other row: a_j ← a_j - (a_j · φ) a_i.
template <class Value>
struct UpdateOtherRows {
  Walkers<RealOf<Value>> walkers;
  OrbitalValues<RealOf<Value>> orbital_values;
  const int* indices;
  int rows;  ///< items for each jump

  template <class Team>
  SPLITQMC_KERNEL void operator()(const Team& team, std::int64_t item) const {
    const std::int64_t i = item / rows;
    const int moved_electron = walkers.electron_of(indices[i]);
    const Range electrons = walkers.layout.electrons_of(walkers.layout.spin_of(moved_electron));
    const int other = electrons.first + static_cast<int>(item % rows);
    if (other == moved_electron || !electrons.contains(other)) return;
    const int length = walkers.layout.row_values();
    Value* row = walkers.template row<Value>(indices[i] - moved_electron + other);
    subtract_row(team, row,
                 conjugate(dot_rows(team, row, orbital_values.template orbitals<Value>(i), length)),
                 walkers.template row<Value>(indices[i]), length);
  }
};

/// Returns the sizes of the panels in which these walkers are swept, outermost first.
inline std::vector<int> panels_of(const WalkerLayout& layout, bool gpu) {
  std::vector<int> panels = sweep_panels(layout.largest_determinant(), gpu);
  if (!layout.has_gradients() && panels.back() > Projection::panel) panels.push_back(Projection::panel);
  return panels;
}

/// The number of moves whose update can be outstanding: the outermost panel, or none if one panel holds all
/// rows.
inline int longest_delay(const WalkerLayout& layout, bool gpu) {
  const std::vector<int> panels = panels_of(layout, gpu);
  return layout.largest_determinant() > panels.back() ? panels.front() : 0;
}

/// A DelayedUpdate keeps the orbitals of each outstanding move, and their overlaps with every row.
inline MemoryUse delayed_update_memory(const WalkerLayout& layout) {
  return scratch_per_walker(2 * std::max(longest_delay(layout, true), longest_delay(layout, false)) *
                            layout.row_bytes());
}

/// Keeps the orbitals φ_m of a panel's moves, and applies those moves to the other rows when the panel ends.
template <class Executor, class Value>
class DelayedUpdate {
 public:
  explicit DelayedUpdate(Crowd<Executor>& crowd) : crowd_(crowd) {}

  [[nodiscard]] const std::vector<int>& panels() const { return panels_; }

  /// Makes room for the sweep of one spin.
  AcceptedOrbitals<Value> prepare(int spin) {
    const std::int64_t accepted_size = delay_ * layout_.row_values();
    const std::int64_t overlaps_size = delay_ * layout_.largest_determinant();
    overlaps_.room_for(crowd_.size() * overlaps_size);
    inverse_ = {crowd_.template walkers<RealOf<Value>>().template row<Value>(0), layout_.row_values(),
                std::int64_t{layout_.row_values()} * layout_.electrons};
    return {{accepted_.room_for(crowd_.size() * accepted_size), layout_.row_values(), accepted_size},
            layout_.electrons_of(spin).first,
            static_cast<int>(delay_)};
  }

  /// Brings the rows of `enclosing` up to date with the moves of `panel`, for the walkers in `slots`.
  void apply(const Executor& run, Device& stream, Range slots, Range panel, Range enclosing) const {
    if (slots.size() == 0) return;
    const int length = layout_.row_values();
    const Matrices<Value> accepted{accepted_.data(), length, delay_ * length};
    using Kernel = ApplyShortPanel<Value>;
    if (stream.is_gpu() && panel.size() <= Kernel::moves) {
      const int items = (enclosing.size() - panel.size() + Kernel::rows - 1) / Kernel::rows;
      const Matrices<Value> of_panel{accepted.row(0, row_of(panel.first)), length, accepted.batch_stride};
      return run.for_each_team(std::int64_t{slots.size()} * items, length * sizeof(Value) / 16,
                               Kernel{inverse_, of_panel, slots.first, items, panel, enclosing},
                               std::int64_t{crowd_.size()} * items);
    }
    const Matrices<Value> overlaps{overlaps_.data(), panel.size(), delay_ * layout_.largest_determinant()};
    stream.multiply({.scalar = scalar_of<Value>,
                     .rows = enclosing.size() - panel.size(),
                     .columns = panel.size(),
                     .depth = length,
                     .count = slots.size(),
                     .a = inverse_.from(slots.first, enclosing.first),
                     .b = accepted.from(slots.first, row_of(panel.first)),
                     .c = overlaps.from(slots.first, 0),
                     .adjoint_b = true,
                     .gap = {panel.first - enclosing.first, panel.last - enclosing.first}});
    subtract_panel(stream, slots, inverse_, length, panel, enclosing, overlaps);
  }

 private:
  [[nodiscard]] int row_of(int electron) const {
    return (electron - layout_.electrons_of(layout_.spin_of(electron)).first) % panels_.front();
  }

  Crowd<Executor>& crowd_;
  WalkerLayout layout_ = crowd_.layout;
  std::vector<int> panels_ = panels_of(layout_, crowd_.device.is_gpu());
  std::int64_t delay_ = longest_delay(layout_, crowd_.device.is_gpu());
  Matrices<Value> inverse_;
  Buffer<Value> accepted_{crowd_.device};
  Buffer<Value> overlaps_{crowd_.device};
};

}  // namespace splitqmc
