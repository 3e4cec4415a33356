// Ratios on a split table: what goes to the owner of a slice, and how the partial ratios are added up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/device/buffer.hpp"
#include "orbitals/orbital_table.hpp"
#include "tables/planner/slice_ranges.hpp"

namespace splitqmc {

/// Returns the first row and the number of rows, then the number of points of each request.
std::vector<std::int64_t> counts_of(const Rows& rows, std::span<const RatioRequest> requests);

/// This class lays out one message to the owner of a slice: the owner's part of each row, then each request's
/// points and row numbers. The reply has a partial sum of each result. With no points or no columns, both
/// are empty.
class RatioMessage {
 public:
  /// Of `kinds`, here and below, only `laplacian` and `results_of_point` are read.
  RatioMessage(std::span<const std::int64_t> counts, std::span<const RatioRequest> kinds, Range columns,
               Precision precision);

  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] std::int64_t partial_ratios() const { return partial_ratios_; }

  void pack(Device& device, const Rows& rows, std::span<const RatioRequest> requests,
            std::byte* message) const;
  /// Runs on the owner's side.
  void evaluate_partial_ratios(Device& device, OrbitalTable& owner, std::span<const RatioRequest> kinds,
                               const std::byte* message, double* partial_ratios) const;

 private:
  /// A section says where one request lies in the message.
  struct Section {
    std::int64_t count;
    std::int64_t points_at;
    std::int64_t rows_at;
  };

  Range columns_;
  std::size_t real_bytes_;
  int first_row_;
  std::int64_t rows_;
  std::vector<Section> sections_;
  std::int64_t bytes_ = 0;
  std::int64_t partial_ratios_ = 0;
};

/// Lists the copies that take one owner's results, [point][component][its columns], into the caller's layout.
void add_result_copies(std::vector<RowCopy>& copies, const std::byte* results, Range columns,
                       Precision precision, const Evaluation& evaluation);

/// This class keeps each owner's partial ratios apart, so that they are added in one order whichever rank
/// asks.
class PartialSums {
 public:
  explicit PartialSums(Device& device) : device_(device), sums_(device) {}

  void start(int owners, std::span<const RatioRequest> requests);
  [[nodiscard]] double* of(int owner) const { return sums_.data() + owner * results_; }
  /// Evaluates the requesting rank's own slices on `stream`, since their arguments need not travel.
  void evaluate_here(Device& stream, int owner, OrbitalTable& table, const Rows& rows,
                     std::span<const RatioRequest> requests);
  void add_up(std::span<const RatioRequest> requests);

 private:
  Device& device_;
  Buffer<double> sums_;
  int owners_ = 0;
  std::int64_t results_ = 0;
};

}  // namespace splitqmc
