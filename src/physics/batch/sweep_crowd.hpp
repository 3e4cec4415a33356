// The crowds into which a sweep divides a rank's walkers.
//
// Each move waits for its orbitals, which for a split table come over a link. So each crowd has a stream, and
// one crowd's messages and orbitals overlap with another's moves and updates.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "physics/walkers/crowd.hpp"

namespace splitqmc {

/// Some of a rank's walkers, with the stream and the table channels on which a sweep moves them.
template <class Executor>
class SweepCrowd {
 public:
  /// The crowd has a stream of its own, unless it is the only one.
  SweepCrowd(Crowd<Executor>& whole, bool is_alone)
      : own_stream_(is_alone ? nullptr : whole.device.make_stream(Priority::normal)),
        stream(is_alone ? whole.device : *own_stream_) {
    for (OrbitalTable* table : whole.tables) {
      const bool projects = !whole.layout.has_gradients();
      projectors_.push_back(projects ? table->make_projector(stream) : nullptr);
      channels_.push_back(is_alone || projects ? nullptr : table->make_channel(stream));
      tables_.push_back(channels_.back() ? channels_.back().get() : table);
    }
  }

  [[nodiscard]] OrbitalTable& table_of(int spin) const { return *tables_[tables_.size() == 1 ? 0 : spin]; }
  /// Only walkers that lack their gradients have one.
  [[nodiscard]] Projector& projector_of(int spin) const {
    return *projectors_[tables_.size() == 1 ? 0 : spin];
  }

  /// Collective. These enclose the moves of one spin.
  void begin(const WalkerLayout& layout, int spin) const {
    const int moves = layout.electrons_of(spin).size();
    if (layout.has_gradients())
      table_of(spin).begin_repeats(slots.size(), layout.derivatives(), moves);
    else
      projector_of(spin).begin(slots.size(), moves, layout.reals_per_value);
  }
  void end(const WalkerLayout& layout, int spin) const {
    if (layout.has_gradients())
      table_of(spin).end_repeats();
    else
      projector_of(spin).end();
  }

 private:
  std::unique_ptr<Device> own_stream_;
  std::vector<std::unique_ptr<OrbitalTable>> channels_;
  std::vector<std::unique_ptr<Projector>> projectors_;
  std::vector<OrbitalTable*> tables_;

 public:
  Device& stream;
  Executor run{stream};
  Range slots;
  std::array<std::unique_ptr<Recording>, 2> recordings{stream.make_recording(),
                                                       stream.make_recording()};  ///< by spin
  Buffer<int> panel_start{stream};
};

}  // namespace splitqmc
