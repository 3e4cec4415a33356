// Cuts a call for ratios into chunks, so that its messages fit in buffers of bounded size.
#pragma once

#include <span>
#include <vector>

#include "base/device/buffer.hpp"
#include "orbitals/table_calls.hpp"
#include "tables/planner/traffic.hpp"

namespace splitqmc {

/// This many chunks are under way at once: one is packed, one travels, and one is evaluated.
inline constexpr int chunks_in_flight = 3;

/// A chunk is a run of rows, with the part of each request that uses them.
struct RatioChunk {
  Rows rows;
  std::vector<RatioRequest> requests;
  std::vector<std::int64_t> offsets;  ///< where each part starts, among the results of all the requests
};

/// Returns how many chunks keep the buffers of a call within `budget` bytes. Over a slow link to
/// few owners, long messages are cut further, so that the first are evaluated while the last still travel.
std::int64_t chunks_needed(const ForeignSlices& foreign, const Rows& rows,
                           std::span<const RatioRequest> requests, std::int64_t budget, bool slow_link);

/// This class finds where to cut, from a sample of the requests' row numbers.
class RatioChunker {
 public:
  RatioChunker(Device& device, Precision precision)
      : device_(device), precision_(precision), samples_(device, Memory::pinned) {}

  /// Returns exactly `count` chunks, of which some may be empty. Unless that is one, it waits for the device.
  std::vector<RatioChunk> cut(const Rows& rows, std::span<const RatioRequest> requests, std::int64_t count);

 private:
  Device& device_;
  Precision precision_;
  Buffer<int> samples_;
};

}  // namespace splitqmc
