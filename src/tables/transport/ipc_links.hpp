// The links of the ipc transport: from a stream on the home GPU to one on each GPU that holds slices.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/device/buffer.hpp"
#include "tables/transport/ipc_table.hpp"

namespace splitqmc {

/// Adjacent slices on one GPU, with their evaluator.
struct SliceOwner {
  Device* gpu = nullptr;  ///< some stream on that GPU; null if it is the home GPU
  Range columns;
  std::unique_ptr<OrbitalTable> evaluator;
};

/// The read-only part of an ipc table, which all its channels share.
struct IpcSlices {
  std::vector<SliceOwner> owners;
  Precision precision = Precision::float64;
  IpcOptions options;
  bool slow_link = false;
};

/// The stream on another GPU, and the buffers at both ends of the link to it.
struct IpcLink {
  IpcLink(Device& home, const IpcSlices& slices, int place, Priority priority);

  /// Makes room for send() to carry a message of this size.
  void reserve(std::int64_t bytes);
  /// Queues a copy in either direction on the other GPU's stream.
  void send(const Copy& message) const;

  const SliceOwner& owner;
  int index;  ///< in IpcSlices::owners
  bool through_host;
  std::unique_ptr<Device> stream;
  Buffer<std::byte> at_home;
  Buffer<std::byte> arrived{*stream};
  Buffer<std::byte> results{*stream};
  Buffer<std::byte> on_host;  ///< only with IpcOptions::through_host
};

/// The links to all the other GPUs.
class IpcLinks {
 public:
  IpcLinks(Device& home, const IpcSlices& slices, Priority priority);
  ~IpcLinks();
  IpcLinks(const IpcLinks&) = delete;
  IpcLinks& operator=(const IpcLinks&) = delete;

  [[nodiscard]] auto begin() { return links_.begin(); }
  [[nodiscard]] auto end() { return links_.end(); }

  [[nodiscard]] const std::vector<Device*>& streams() const { return streams_; }
  /// Later work at home waits for that on the other GPUs.
  void join();

  /// Times a message from each of the other GPUs, and returns the lowest rate in bytes a second.
  [[nodiscard]] double measure_rate();

 private:
  Device& home_;
  std::deque<IpcLink> links_;
  std::vector<Device*> streams_;
};

/// A fork sends a short call from the home stream to all the slices, and joins it again. Even the home GPU's
/// own slices have a stream to themselves, so that the caller's work in between overlaps with all of them.
class IpcFork {
 public:
  IpcFork(Device& home, const IpcSlices& slices);
  ~IpcFork();
  IpcFork(const IpcFork&) = delete;
  IpcFork& operator=(const IpcFork&) = delete;

  [[nodiscard]] IpcLinks& links() { return links_; }
  [[nodiscard]] Device& stream_of(const SliceOwner& owner);

  void start() { home_.lead(streams_); }
  void join();

 private:
  Device& home_;
  IpcLinks links_;
  std::unique_ptr<Device> beside_home_;  ///< null if the home GPU holds no slice
  std::vector<Device*> streams_;
};

}  // namespace splitqmc
