#include "tables/transport/ipc_links.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/clocks.hpp"
#include "base/core/error.hpp"

namespace splitqmc {
namespace {

/// An exception may have come between a fork and its join, and the streams may still be using our buffers.
void wait_for_all(std::span<Device* const> streams) noexcept {
  try {
    for (Device* stream : streams) stream->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a GPU that has failed uses nothing any more
  }
}

}  // namespace

IpcLink::IpcLink(Device& home, const IpcSlices& slices, int place, Priority priority)
    : owner(slices.owners[place]),
      index(place),
      through_host(slices.options.through_host),
      stream(owner.gpu->make_stream(priority)),
      at_home(home),
      on_host(home, Memory::pinned) {}

void IpcLink::reserve(std::int64_t bytes) {
  if (through_host) on_host.ample_room_for(bytes);
}

void IpcLink::send(const Copy& message) const {
  if (!through_host) return stream->copy(message);
  stream->copy({message.from, on_host.data(), message.bytes});
  stream->copy({on_host.data(), message.to, message.bytes});
}

IpcLinks::IpcLinks(Device& home, const IpcSlices& slices, Priority priority) : home_(home) {
  for (int index = 0; index < std::ssize(slices.owners); ++index)
    if (slices.owners[index].gpu != nullptr)
      streams_.push_back(links_.emplace_back(home, slices, index, priority).stream.get());
}

IpcLinks::~IpcLinks() {
  wait_for_all(streams_);
  wait_for_all(std::array{&home_});
}

void IpcLinks::join() {
  for (Device* stream : streams_) home_.follow(*stream);
}

double IpcLinks::measure_rate() {
  constexpr std::int64_t bytes = std::int64_t{16} << 20;
  double slowest = 0;
  for (IpcLink& link : links_) {
    const Copy message{link.results.zeroed(bytes), link.at_home.room_for(bytes), bytes};
    link.reserve(bytes);
    double best = HUGE_VAL;
    for (int trial = 0; trial < 5; ++trial) {
      const Stopwatch watch;
      link.send(message);
      link.stream->wait();
      best = std::min(best, watch.seconds());
    }
    slowest = std::max(slowest, best);
  }
  return bytes / slowest;
}

// A move waits for a small kernel on each GPU, which must not queue behind that GPU's long ones.
IpcFork::IpcFork(Device& home, const IpcSlices& slices)
    : home_(home), links_(home, slices, Priority::high), streams_(links_.streams()) {
  if (streams_.size() == slices.owners.size()) return;
  beside_home_ = home.make_stream(Priority::high);
  streams_.push_back(beside_home_.get());
}

IpcFork::~IpcFork() { wait_for_all(streams_); }

Device& IpcFork::stream_of(const SliceOwner& owner) {
  for (IpcLink& link : links_)
    if (&link.owner == &owner) return *link.stream;
  return *beside_home_;
}

void IpcFork::join() {
  for (Device* stream : streams_) home_.follow(*stream);
}

}  // namespace splitqmc
