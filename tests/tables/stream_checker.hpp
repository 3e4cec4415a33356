// Checks on the CPU what only several GPUs would punish: work on the wrong GPU, and streams that do not wait.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/device/device.hpp"

namespace splitqmc::test {

/// A fault is a mistake that the checker makes on purpose, to show that a test would notice it in the code.
/// Each is given by its place, from 0, among the things of its kind that the checker counts.
struct Fault {
  std::optional<int> dropped_wait;      ///< one stream never waits for one other
  std::optional<int> misplaced_stream;  ///< Device::make_stream() uses the next GPU
};

/// A stream checker keeps the books of a node of imaginary GPUs: who owns each allocation, and which reads
/// and writes the host has not yet waited for. Each stream has a vector clock (Mattern, 1989), so two
/// accesses that no chain of waits orders are reported, although the CPU has made them one after the other.
class StreamChecker {
 public:
  class Work;

  explicit StreamChecker(Fault fault = {}) : fault_(fault) {}

  /// Returns each distinct breach of the rules so far.
  [[nodiscard]] const std::set<std::string>& breaches() const { return breaches_; }
  void report(const std::string& breach) { breaches_.insert(breach); }
  /// Counts the pairs of streams of which the first has waited for unfinished work of the second.
  [[nodiscard]] int waits() const { return static_cast<int>(waits_.size()); }
  /// Counts the calls of add_stream_beside().
  [[nodiscard]] int side_streams() const { return side_streams_; }
  /// Says whether the host has waited for all work.
  [[nodiscard]] bool is_idle() const;

  /// Lets the evaluations on all GPUs use the device memory of this one.
  void open_to_peers(int gpu) { open_gpu_ = gpu; }
  /// Makes one piece of work throw an Error, after this many more have been queued.
  void fail_after(int pieces) { until_failure_ = pieces; }

  /// These two return the number of a new stream.
  int add_stream(int gpu);
  int add_stream_beside(int stream);
  /// The memory is filled with bytes that read as NaN or -1.
  Allocation allocate(int stream, std::size_t bytes, Memory memory);
  void follow(int follower, int leader);
  void wait(int stream);
  /// Checks that the host may use this memory now.
  void use_on_host(const void* data, std::size_t bytes, bool writes);

 private:
  /// A stream's clock says how many pieces of each stream's work are sure to precede its next.
  struct Stream {
    int gpu = 0;
    std::map<int, std::int64_t> clock;
  };

  /// An access is a read or a write of a run of bytes, by one piece of work.
  struct Access {
    std::byte* first = nullptr;
    std::byte* last = nullptr;
    bool writes = false;
    int stream = 0;
    std::int64_t time = 0;
    const char* work = "";

    [[nodiscard]] bool conflicts_with(const Access& other) const {
      return (writes || other.writes) && first < other.last && other.first < last;
    }
  };

  /// A block is one allocation. Its memory outlasts its release, so that a late use is recognised.
  struct Block {
    Allocation storage;
    std::byte* last = nullptr;
    int gpu = 0;
    Memory memory = Memory::device;
    bool freed = false;
    std::vector<Access> unfinished;
  };

  Block* block_at(const void* data);
  bool precedes(const Access& access, int stream) {
    return access.time <= streams_[stream].clock[access.stream];
  }
  [[nodiscard]] std::string describe(const Access& access) const;
  bool is_busy(int stream);
  void release(Block& block);
  void hide_unfinished_writes();
  void show_unfinished_writes();

  Fault fault_;
  std::mutex mutex_;
  std::vector<Stream> streams_;
  std::map<const void*, Block> blocks_;
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> hidden_;
  std::map<std::pair<int, int>, int> waits_;
  int side_streams_ = 0;
  std::optional<int> open_gpu_;
  int until_failure_ = -1;
  std::set<std::string> breaches_;
};

/// This guard stands for one piece of work on a stream, which names its accesses and then runs.
class StreamChecker::Work {
 public:
  /// A kernel reaches unified memory, pinned memory and its own GPU's. An evaluation also reaches a GPU that
  /// is open to its peers, and a copy reaches all memory.
  enum class Kind : std::uint8_t { kernel, evaluation, copy };

  Work(StreamChecker& checker, int stream, const char* name, Kind kind = Kind::kernel);
  ~Work() { checker_.hide_unfinished_writes(); }
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  void reads(const void* data, std::size_t bytes) { access(data, bytes, false); }
  void writes(const void* data, std::size_t bytes) { access(data, bytes, true); }
  /// Reads memory that must not be another GPU's, even if that is open to its peers.
  void reads_in_place(const void* data, std::size_t bytes) {
    const Kind kind = std::exchange(kind_, Kind::kernel);
    reads(data, bytes);
    kind_ = kind;
  }
  /// Reports a breach after which the work must not run.
  void refuse(const std::string& reason);
  [[nodiscard]] bool can_run() const { return can_run_; }

 private:
  void access(const void* data, std::size_t bytes, bool writes);

  StreamChecker& checker_;
  std::scoped_lock<std::mutex> lock_;
  int stream_;
  const char* name_;
  Kind kind_;
  bool can_run_ = true;
};

}  // namespace splitqmc::test
