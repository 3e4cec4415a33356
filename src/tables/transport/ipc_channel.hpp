// One pipeline of the ipc transport, for evaluations and ratios.
#pragma once

#include "tables/transport/ipc_links.hpp"
#include "tables/transport/ratio_chunks.hpp"
#include "tables/transport/ratio_message.hpp"

namespace splitqmc {

/// Each call forks from the home stream to a stream on every other GPU, and joins them again. Calls on
/// different channels may overlap.
class IpcChannel {
 public:
  IpcChannel(Device& home, const IpcSlices& slices, Priority priority)
      : home_(home), slices_(slices), links_(home, slices, priority) {}

  /// Allocates what an evaluation of this size needs, so that evaluate() can be recorded.
  void reserve(std::int64_t points, Derivatives derivatives);
  /// Each GPU reads the points from the home GPU's memory, and writes its orbitals straight into it.
  void evaluate(const Evaluation& evaluation);
  /// Sends a chunk to the other GPUs, whose partial ratios come back into `sums`.
  void evaluate_remote_ratios(const RatioChunk& chunk, const PartialSums& sums);

 private:
  void evaluate_through_host(const Evaluation& evaluation);
  void evaluate_at_home(const Evaluation& evaluation);

  Device& home_;
  const IpcSlices& slices_;
  IpcLinks links_;
};

}  // namespace splitqmc
