// The messages of the mpi and nccl transports, between the ranks that share a table.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "tables/transport/message_passing_table.hpp"

namespace splitqmc {

/// The part of a message-passing table that all its channels share.
struct MessagePassingSlices {
  MessagePassingGroup group;
  Device& exchange_stream;  ///< the device of group.peers
  Precision precision;
  std::vector<Range> columns;     ///< of each member
  std::vector<int> partial_sums;  ///< of each member, in a projection
  int owners = 0;                 ///< the members that hold any columns, who come first
  std::unique_ptr<OrbitalTable> own;
};

/// This class collects one stream's sends and receives, and then makes them together.
class GroupMessages {
 public:
  GroupMessages(Device& stream, const MessagePassingSlices& slices) : stream_(stream), slices_(slices) {}

  /// Whether this rank evaluates its slice for a member, and whether a member does so for this rank.
  [[nodiscard]] bool answers(int member) const { return member != me_ && me_ < slices_.owners; }
  [[nodiscard]] bool asks(int member) const { return member != me_ && member < slices_.owners; }

  void send(int member, const void* data, std::size_t bytes) {
    outgoing_.push_back({slices_.group.addresses[member], {static_cast<const std::byte*>(data), bytes}});
  }
  void receive(int member, void* data, std::size_t bytes) {
    incoming_.push_back({slices_.group.addresses[member], {static_cast<std::byte*>(data), bytes}});
  }

  /// Makes all the sends and receives since the last call, in the order of the stream. All streams share one
  /// connection, whose own stream waits for the one that uses it and for no other.
  void exchange() {
    Device& shared = slices_.exchange_stream;
    if (&shared != &stream_) shared.follow(stream_);
    slices_.group.peers->exchange(std::exchange(outgoing_, {}), std::exchange(incoming_, {}));
    if (&shared != &stream_) stream_.follow(shared);
  }

 private:
  Device& stream_;
  const MessagePassingSlices& slices_;
  int me_ = slices_.group.ranks.rank();
  std::vector<Outgoing> outgoing_;
  std::vector<Incoming> incoming_;
};

}  // namespace splitqmc
