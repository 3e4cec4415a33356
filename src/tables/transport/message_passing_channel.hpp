// One pipeline of the mpi and nccl transports: a stream, with the buffers of its messages.
#pragma once

#include <vector>

#include "tables/transport/group_messages.hpp"
#include "tables/transport/ratio_chunks.hpp"
#include "tables/transport/ratio_message.hpp"

namespace splitqmc {

/// Each call has two halves, each with one exchange. The first sends this rank's question to every owner, and
/// starts on the answers to theirs; the second swaps the answers. Other channels may work in between,
/// provided that all ranks take them in the same order.
class MessagePassingChannel {
 public:
  MessagePassingChannel(Device& stream, const MessagePassingSlices& slices)
      : stream_(stream),
        slices_(slices),
        me_(slices.group.ranks.rank()),
        members_(slices.group.ranks.size()) {}

  /// `counts` has each member's number of points.
  void start_evaluation(const Evaluation& evaluation, std::span<const std::int64_t> counts);
  void finish_evaluation(const Evaluation& evaluation, std::span<const std::int64_t> counts);

  /// counts[member] is counts_of() that member's chunk.
  void start_ratios(const RatioChunk& chunk, const std::vector<std::span<const std::int64_t>>& counts);
  void finish_ratios(const RatioChunk& chunk, const std::vector<std::span<const std::int64_t>>& counts,
                     const PartialSums& sums);

 private:
  [[nodiscard]] std::int64_t result_bytes(int owner, Derivatives derivatives) const {
    return std::int64_t{components_of(derivatives)} * slices_.columns[owner].size() *
           bytes_of(slices_.precision);
  }

  Device& stream_;
  const MessagePassingSlices& slices_;
  int me_;
  int members_;
  GroupMessages messages_{stream_, slices_};
  Buffer<Vec3d> remote_points_{stream_};
  Buffer<std::byte> outbox_{stream_};
  Buffer<std::byte> inbox_{stream_};
  Buffer<double> partial_ratios_{stream_};
};

}  // namespace splitqmc
