// The bytes that a call on a split table moves.
#pragma once

#include <cstdint>
#include <span>

#include "orbitals/projection.hpp"

namespace splitqmc {

/// Traffic counts the bytes that move between a rank's walkers and the slices of other ranks.
struct Traffic {
  std::int64_t to_slices = 0;    ///< points, and rows of the inverses
  std::int64_t from_slices = 0;  ///< results
  std::int64_t staged = 0;       ///< copied between GPU and host for MPI, travelling walkers included

  friend Traffic operator+(Traffic a, Traffic b) {
    return {a.to_slices + b.to_slices, a.from_slices + b.from_slices, a.staged + b.staged};
  }
};

/// The sizes of some requests for ratios, taken together.
struct RatioCounts {
  std::int64_t points = 0;
  std::int64_t results = 0;

  static RatioCounts of(std::span<const RatioRequest> requests);
};

/// This struct sums up what the other members of a group hold of one table, which sets the traffic of a call.
struct ForeignSlices {
  std::int64_t owners = 0;
  std::int64_t row_bytes = 0;
  std::int64_t dot_bytes = 0;  ///< of all their partial sums of one real dot product of a projection

  static ForeignSlices of(const TableLayout& shape, int place, int members);

  [[nodiscard]] Traffic evaluation(std::int64_t points, Derivatives derivatives) const {
    return {owners * points * std::int64_t{sizeof(Vec3d)}, points * components_of(derivatives) * row_bytes};
  }
  /// The projections of one sweep of a determinant of so many `electrons`.
  [[nodiscard]] Traffic projections(std::int64_t walkers, int electrons, int reals_per_value) const;
  /// The buffers that a request takes: the messages at both ends, and each owner's sort of the points.
  [[nodiscard]] std::int64_t request_buffers(std::int64_t rows, RatioCounts counts) const {
    constexpr std::int64_t sort_bytes = 24;
    const Traffic bytes = request(rows, counts);
    return 2 * bytes.to_slices + bytes.from_slices + owners * counts.points * sort_bytes;
  }
  [[nodiscard]] Traffic request(std::int64_t rows, RatioCounts counts) const {
    return {rows * row_bytes + owners * counts.points * std::int64_t{sizeof(Vec3d) + sizeof(int)},
            owners * counts.results * std::int64_t{sizeof(double)}};
  }
};

}  // namespace splitqmc
