#include "tables/transport/ratio_chunks.hpp"

#include <algorithm>

namespace splitqmc {
namespace {

/// Neighbouring chunks overlap by the rows between two samples, so there are many samples for each chunk.
constexpr std::int64_t samples_per_chunk = 64;

/// The row numbers of every `stride`-th point of a request.
struct RowSample {
  std::span<const int> rows;
  std::int64_t stride = 1;

  /// Returns the first sample whose row is not below `row`.
  [[nodiscard]] std::int64_t reaching(std::int64_t row) const {
    return std::ranges::lower_bound(rows, row) - rows.begin();
  }
};

}  // namespace

std::int64_t chunks_needed(const ForeignSlices& foreign, const Rows& rows,
                           std::span<const RatioRequest> requests, std::int64_t budget, bool slow_link) {
  if (!rows.ascending) return 1;
  // A quarter is kept for the margin of the buffers, and for chunks that have more points than the mean.
  const std::int64_t each = std::max<std::int64_t>(budget / chunks_in_flight / 4 * 3, 1);
  const RatioCounts counts = RatioCounts::of(requests);
  const std::int64_t fitting = (foreign.request_buffers(rows.count, counts) + each - 1) / each;
  // So many messages keep the link and the GPUs busy at once. Each chunk makes one for each owner.
  constexpr std::int64_t messages = 4;
  constexpr std::int64_t least_bytes = std::int64_t{16} << 20;
  const std::int64_t overlapping =
      slow_link ? std::min(messages, foreign.request(rows.count, counts).to_slices / least_bytes) /
                      std::max<std::int64_t>(foreign.owners, 1)
                : 1;
  return std::clamp<std::int64_t>(std::max(fitting, overlapping), 1, std::max<std::int64_t>(rows.count, 1));
}

std::vector<RatioChunk> RatioChunker::cut(const Rows& rows, std::span<const RatioRequest> requests,
                                          std::int64_t count) {
  std::vector<RatioChunk> chunks(count, {rows, {requests.begin(), requests.end()}});
  std::int64_t offset = 0;
  for (const RatioRequest& request : requests) {
    for (RatioChunk& chunk : chunks) chunk.offsets.push_back(offset);
    offset += request.results();
  }
  if (count == 1 || !rows.ascending) {
    // Another rank may need more chunks than this one can make.
    for (RatioChunk& chunk : std::span(chunks).subspan(1))
      for (RatioRequest& request : chunk.requests) request.count = 0;
    return chunks;
  }

  const std::int64_t most = count * samples_per_chunk;
  int* next = samples_.room_for(most * std::ssize(requests));
  std::vector<RowSample> samples;
  for (const RatioRequest& request : requests) {
    const std::int64_t stride = request.count / most + 1;
    const std::int64_t taken = (request.count + stride - 1) / stride;
    device_.copy_rows({request.row, stride * sizeof(int), next, sizeof(int), sizeof(int), taken});
    samples.push_back({{next, static_cast<std::size_t>(taken)}, stride});
    next += taken;
  }
  device_.wait();

  for (std::int64_t c = 0; c < count; ++c) {
    RatioChunk& chunk = chunks[c];
    std::int64_t first_row = rows.count;
    std::int64_t last_row = 0;
    for (std::size_t r = 0; r < requests.size(); ++r) {
      const RowSample& sample = samples[r];
      const std::int64_t from = sample.reaching(rows.count * c / count);
      const std::int64_t to = sample.reaching(rows.count * (c + 1) / count);
      RatioRequest& part = chunk.requests[r];
      const std::int64_t first = std::min(from * sample.stride, part.count);
      part = {part.points + first,
              part.row + first,
              std::min(to * sample.stride, part.count) - first,
              part.laplacian,
              part.out + first * part.results_of_point,
              part.results_of_point};
      chunk.offsets[r] += first * part.results_of_point;
      if (part.count == 0) continue;
      first_row = std::min<std::int64_t>(first_row, sample.rows[from]);
      // Unless every point is a sample, the part's last row is known only not to pass the next sample's.
      const std::int64_t bound = sample.stride == 1 ? to - 1 : to;
      last_row = std::max(
          last_row, bound < std::ssize(sample.rows) ? std::int64_t{sample.rows[bound]} + 1 : rows.count);
    }
    first_row = std::min(first_row, last_row);
    chunk.rows.first_row = static_cast<int>(first_row);
    chunk.rows.count = last_row - first_row;
    if (rows.which != nullptr)
      chunk.rows.which += first_row;
    else
      chunk.rows.data =
          static_cast<const std::byte*>(rows.data) + first_row * rows.stride * bytes_of(precision_);
  }
  return chunks;
}

}  // namespace splitqmc
