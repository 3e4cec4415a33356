// The memory of moves in the basis of a panel.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "physics/batch/panel_basis.hpp"

namespace splitqmc {

/// PanelBuffers keep a PanelBasis for each walker, and the table may keep its gradients.
inline MemoryUse panel_basis_memory(const WalkerLayout& layout) {
  if (layout.has_gradients()) return {};
  using Widest = PanelBasis<Complex<double>>;
  const std::int64_t partial_sums = layout.row_bytes() / 512 + 1;
  const std::int64_t gradients =
      layout.electrons * (3 * layout.row_bytes() + std::int64_t{sizeof(KeyedPoint)});
  return scratch_per_walker(sizeof(PanelState<Complex<double>>) +
                            Widest::panel * (layout.row_bytes() + 2 * sizeof(KeyedPoint)) +
                            partial_sums * (Widest::standing_dots + Widest::most_trial_dots) *
                                layout.real_bytes * layout.reals_per_value) +
         MemoryUse{.bytes_per_walker = layout.gradients == Gradients::beside_table ? gradients : 0};
}

/// Owns the arrays of a crowd's PanelBasis, and has the tables make room for the crowd's gradients.
template <class Executor, class Value>
class PanelBuffers {
 public:
  /// `projectors` has one for each spin.
  PanelBuffers(Crowd<Executor>& crowd, const std::array<Projector*, 2>& projectors)
      : crowd_(crowd),
        partial_sums_{projectors[0]->partial_sums(), projectors[1]->partial_sums()},
        points_(crowd.device, memory_of(projectors)),
        dots_(crowd.device, memory_of(projectors)) {}

  /// Collective. Makes room for the sweep of each spin in turn, and returns a basis that lacks only its
  /// slots.
  PanelBasis<Value> prepare(int spin) {
    using Basis = PanelBasis<Value>;
    if (spin == 0) keep_gradients();
    const std::int64_t walkers = crowd_.size();
    const int set = crowd_.tables.size() == 1 ? 0 : spin;
    const Range electrons = crowd_.electrons_of_set(set);
    // The tables do not write the padding of a row, which must be finite.
    if (const std::int64_t size = walkers * Basis::panel * crowd_.layout.row_values();
        size > values_.capacity()) {
      values_.room_for(size);
      values_.zeroed(values_.capacity());
    }
    KeyedPoint* points = points_.room_for(walkers * (Basis::panel + 1));
    const int room = std::ranges::max(partial_sums_) * (Basis::standing_dots + Basis::most_trial_dots);
    return {.partial_sums = partial_sums_[spin],
            .room_for_dots = room,
            .first_key = first_keys_[set] - electrons.first,
            .keys_of_walker = electrons.size(),
            .states = states_.room_for(walkers),
            .indices = indices_.room_for(walkers * Basis::panel),
            .standing = points + walkers,
            .trials = points,
            .dots = dots_.room_for(walkers * room),
            .values = values_.data()};
  }

 private:
  /// Collective. The tables keep gradients for as many walkers as the store has room for.
  void keep_gradients() {
    if (crowd_.layout.gradients != Gradients::beside_table) return;
    const std::int64_t walkers = crowd_.tables.front()->agree_on_calls(crowd_.store.capacity());
    if (walkers == std::exchange(kept_walkers_, walkers)) return;
    crowd_.device.wait();
    for (int set = 0; set < std::ssize(crowd_.tables); ++set)
      first_keys_[set] = crowd_.tables[set]->keep_gradients(walkers * crowd_.electrons_of_set(set).size());
  }

  static Memory memory_of(const std::array<Projector*, 2>& projectors) {
    return projectors[projectors[0]->memory() == Memory::device ? 1 : 0]->memory();
  }

  Crowd<Executor>& crowd_;
  std::array<int, 2> partial_sums_;
  std::array<std::int64_t, 2> first_keys_{};
  std::int64_t kept_walkers_ = 0;
  Buffer<KeyedPoint> points_;
  Buffer<Value> dots_;
  Buffer<PanelState<Value>> states_{crowd_.device};
  Buffer<int> indices_{crowd_.device};
  Buffer<Value> values_{crowd_.device};
};

}  // namespace splitqmc
