// The seam between walkers and orbitals. Behind it a table may be whole, split, or partly in host memory.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/device/device.hpp"
#include "orbitals/projection.hpp"
#include "orbitals/table_calls.hpp"

namespace splitqmc {

/// An orbital table evaluates all the orbitals of a set at batches of points, wherever its slices are.
/// Every call is collective over the ranks that share the table, though a rank's batch may be empty.
/// Work is ordered on `device`, whose memory the arguments are in, and the call may return before it ends.
class OrbitalTable {
 public:
  virtual ~OrbitalTable() = default;

  /// The points and results must be in memory of the kind evaluation_memory().
  virtual void evaluate(Device& device, const Evaluation& evaluation) = 0;
  /// A caller may put this before evaluate(), with the same arguments, and do other work while the points
  /// travel.
  virtual void start_evaluation(Device& /*device*/, const Evaluation& /*evaluation*/) {}
  /// All ranks pass the same number of requests, of the same kinds. Rows travel once for all of them.
  virtual void evaluate_ratios(Device& device, const Rows& rows, std::span<const RatioRequest> requests) = 0;
  /// A caller may put this before evaluate_ratios(), in the same way, and queue work that needs no table.
  virtual void start_ratios(Device& /*device*/, const Rows& /*rows*/,
                            std::span<const RatioRequest> /*requests*/) {}
  /// Both this table and the stream must outlive the projector. Those of different streams may overlap.
  [[nodiscard]] virtual std::unique_ptr<Projector> make_projector(Device& stream) = 0;
  /// Makes room beside the slices for the gradients of so many keys on each rank, and forgets any that were
  /// there. No projection may be under way. Returns this rank's first key.
  virtual std::int64_t keep_gradients(std::int64_t keys) = 0;
  /// The length of a loop of calls: the largest that any rank asks for, where ranks must keep in step.
  [[nodiscard]] virtual std::int64_t agree_on_calls(std::int64_t calls) = 0;

  /// A caller may put these around a loop of `calls` evaluations of equal size, as in a sweep. Ranks then
  /// tell each other their counts once, instead of at each call.
  virtual void begin_repeats(std::int64_t /*points*/, Derivatives /*derivatives*/, std::int64_t /*calls*/) {}
  virtual void end_repeats() {}

  [[nodiscard]] virtual Memory evaluation_memory() const { return Memory::device; }
  /// Whether calls involve no other rank, and evaluate() may run on several threads at once.
  [[nodiscard]] virtual bool independent() const = 0;
  /// Whether a move waits long for its orbitals to travel, so that several crowds should take turns.
  [[nodiscard]] virtual bool has_slow_link() const { return false; }
  /// Whether projections, and evaluate() between begin_repeats() and end_repeats(), may go into a Recording.
  [[nodiscard]] virtual bool recordable() const { return true; }

  /// Makes a second way to the same slices, whose evaluations on `stream` may overlap with this table's. An
  /// independent table needs none, and returns null. Both this table and the stream must outlive the channel.
  [[nodiscard]] virtual std::unique_ptr<OrbitalTable> make_channel(Device& /*stream*/) { return nullptr; }
};

}  // namespace splitqmc
