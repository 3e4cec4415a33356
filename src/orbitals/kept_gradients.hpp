// The gradients that stay beside a table's slices from one sweep to the next.
//
// Each key has the gradients at its last trial position, and a note of that position. A projection uses them
// only for that very position, and otherwise evaluates afresh. So nothing need tell a table of rejected
// moves, T-moves, branching or load balancing, and keeping no gradients at all costs only time.
#pragma once

#include "orbitals/projection.hpp"

namespace splitqmc {

/// The kept gradients of some adjacent slices, as kernels see them.
struct KeptGradients {
  /// The position that one key's gradients belong to. All zeros mean none.
  struct alignas(16) Note {
    Vec3d position;
    std::int64_t is_filled;

    [[nodiscard]] SPLITQMC_HD bool is_at(Vec3d point) const {
      return is_filled != 0 && position.x == point.x && position.y == point.y && position.z == point.z;
    }
  };

  std::int64_t keys = 0;  ///< only those below this have room
  Note* notes = nullptr;  ///< by key
  void* rows = nullptr;   ///< [key][axis][stride]
  std::int64_t stride = 0;
  int first_real = 0;

  [[nodiscard]] SPLITQMC_HD bool has_room_for(std::int64_t key) const { return key < keys; }
  template <class Real>
  [[nodiscard]] SPLITQMC_HD Real* row(std::int64_t key, int axis) const {
    return static_cast<Real*>(rows) + (3 * key + axis) * stride;
  }
};

/// The reals from one row to the next where only these columns are stored, aligned to 16 bytes.
inline std::int64_t packed_stride(Range columns, Precision precision) {
  return round_up(columns.size(), 16 / bytes_of(precision));
}

}  // namespace splitqmc
