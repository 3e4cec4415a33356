// Projections on a split table: how a panel's rows go to the owner of a slice, and its values come back.
#pragma once

#include <cstddef>

#include "orbitals/kept_gradients.hpp"

namespace splitqmc {

/// A message in either direction has the owner's columns of one panel of rows for each walker.
class PanelMessage {
 public:
  PanelMessage(Range columns, Precision precision)
      : columns_(columns), real_bytes_(bytes_of(precision)), stride_(packed_stride(columns, precision)) {}

  [[nodiscard]] std::size_t bytes(std::int64_t walkers) const {
    return walkers * Projection::panel * stride_ * real_bytes_;
  }

  [[nodiscard]] RowCopy packing(const Projection& call, std::byte* message) const {
    return {static_cast<const std::byte*>(call.rows.data) + offset_in(call),
            call.rows.stride * real_bytes_,
            message,
            stride_ * real_bytes_,
            columns_.size() * real_bytes_,
            call.rows.count,
            call.rows.which};
  }
  [[nodiscard]] RowCopy unpacking(const Projection& call, const std::byte* message) const {
    return {message,
            stride_ * real_bytes_,
            static_cast<std::byte*>(call.values) + offset_in(call),
            call.rows.stride * real_bytes_,
            columns_.size() * real_bytes_,
            call.rows.count};
  }

  /// Returns the call as its owner makes it, with the rows that have arrived and the values that will leave.
  [[nodiscard]] Projection for_owner(Projection call, const std::byte* rows, std::byte* values) const {
    call.rows = {rows, stride_, nullptr, std::int64_t{call.walkers} * Projection::panel, columns_.first};
    call.values = values;
    call.starts_early = false;
    return call;
  }

 private:
  [[nodiscard]] std::size_t offset_in(const Projection& call) const {
    return (columns_.first - call.rows.first_real) * real_bytes_;
  }

  Range columns_;
  std::size_t real_bytes_;
  std::int64_t stride_;
};

/// Returns where one partial sum of one walker's dots starts.
inline void* partial_sum_of(const Projection& call, int part, int walker, Precision precision) {
  if (precision == Precision::float32) return call.dots_of<float>(part, walker);
  return call.dots_of<double>(part, walker);
}

}  // namespace splitqmc
